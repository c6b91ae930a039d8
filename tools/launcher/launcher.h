/* The launcher turns flags into variables and then becomes the program, which starts its own PEs.
 * It stays alive beside the job only to run it several times, to look at how a run went, or to run
 * any other command once for each PE (ranks/). */
#pragma once

#include "core/options/option_table.h"
#include "core/status.h"
#include "tools/words.h"

#include <stdbool.h>

struct hosts {
    struct words names; /* each once */
    int slots;
};

/* Each count is 0 when not given. */
struct placement {
    struct hosts listed, filed, by_default;
    int mapped;   /* PEs in all, by a mapping or a rank file */
    int per_node; /* by a mapping */
    bool has_ppn, ppn_replaces_slots;
};

/* Those of -np 2,3,4. */
struct pe_counts {
    int *items;
    size_t count;
};

/* What the flags before one command of `A : B` ask for it alone. */
struct section_flags {
    struct pe_counts pe_counts;
    int slots;               /* of the hosts that it lists */
    const char *folder;      /* to run in, or NULL */
    const char *search_path; /* tried before the PATH, or NULL */
    struct words variables;  /* each NAME or NAME=VALUE */
    bool inherits_no_variables;
};

/* Ranks that run one command, each as a process. */
struct section {
    struct section_flags flags;
    char **typed; /* the command as it was given */
    int npes;     /* 0 for the rest of the job's, which a list of counts varies */
    const char *file;
    char **command;
    const char *folder;             /* to run in, or NULL */
    struct words variables;         /* each NAME=VALUE, beyond the launcher's own */
    struct words dropped_variables; /* by name */
};

/* What the flags ask for, beyond the variables that they set. */
struct request {
    char **command;   /* the program and its arguments */
    const char *file; /* that the command runs, once it is found */
    /* With none, the launcher becomes the program, which starts its own PEs. */
    struct section *sections;
    size_t section_count;
    struct pe_counts pe_counts;
    int repeat; /* 0: run once, as it is */
    uint64_t first_seed;
    bool is_predicted, is_weak;
    bool wants_gdb;
    bool has_npes;
    bool merges_outputs;
    bool inherits_no_variables;
    const char *findings_path;  /* or NULL */
    struct section_flags local; /* of the section that is being read, or of the only one */
    const char *section_file, *section_file_flag; /* of -configfile, until it is read */
    struct placement placement;
};

/* flags.c */
struct request read_flags(int argc, char **argv);
/* Acts as that option's flag does; the name is the flag as it was typed. */
void apply_option(struct request *request, enum option_id id, const char *name, const char *value);
void enter_folder(const char *folder);

/* sections.c */
bool is_separator(const char *word);
/* As a command line, with the file's name first. */
struct words read_section_file(const char *flag, const char *path);
/* Sets the launcher's own variables and folder. */
void adopt_section_flags(const struct section_flags *flags);
/* These two are for a job of several. */
void count_sections(struct request *request);
void plan_sections(struct request *request);
/* In a run with that many PEs. */
int section_npes(const struct request *request, const struct section *section, int npes);
char **command_to_repeat(const struct request *request, int npes);

/* cluster_flags.c: those of other launchers. */
typedef void flag_action(struct request *request, const char *name, char *const *values);
enum flag_values { NO_VALUE, ONE_VALUE, TWO_VALUES, ASSIGNMENT /* NAME VALUE, or NAME=VALUE */ };
struct cluster_flags {
    const char *names; /* apart by spaces, without dashes */
    enum flag_values values;
    flag_action *apply; /* or NULL */
};
extern const struct cluster_flags cluster_flags[]; /* ends with a row that has no names */

/* output_flags.c */
flag_action redirect_stdout, redirect_stderr, redirect_to_folder;
flag_action tag_output, label_by_pattern, ask_to_merge_outputs, follow_output_directives;
void merge_outputs(void);

/* variables.c */
void set_variable(const char *name, const char *value);
/* For a variable that the user names. With no value it keeps the one that it has. */
void pass_variable(const char *name, const char *value);
void export_variable(const char *assignment); /* NAME or NAME=VALUE */
/* The same for the section that is being read. An option of the job's holds for all. */
void export_to_section(struct request *request, const char *assignment);
void export_variables(const char *list, const char *separators);
/* The -x lines of Open MPI's tuning files, whose paths are apart by commas. */
void export_tuned_variables(const char *flag, const char *paths);
bool is_option_variable(const char *name);
/* Leaves those that the user named, and the options. */
void drop_inherited_variables(void);
struct saved_variables {
    struct words all;
    size_t named_count;
};
struct saved_variables save_variables(void);
/* Lists what has been set since, as NAME=VALUE, and the names of what has been unset. */
void restore_variables(struct saved_variables saved, struct words *set, struct words *unset);

/* placement.c */
void place_per_unit(struct placement *placement, const char *flag, const char *count,
                    const char *unit);
void place_by_mapping(struct placement *placement, const char *flag, const char *mapping);
/* Once all flags are read, since their order does not matter. */
void settle_placement(struct request *request);

/* topology.c: the number of sockets for "socket", and so on; 0 for an unknown word. */
int count_units(const char *unit);

/* hosts.c: each refuses another machine. */
void read_host_list(struct hosts *hosts, const char *flag, const char *list);
void read_host_file(struct hosts *hosts, const char *flag, const char *path);
int count_ranks_in_file(const char *flag, const char *path);

/* help.c */
_Noreturn void print_help(void);
_Noreturn void print_version(void);

/* python_code.c: what a Python command seems to do. */
struct python_code {
    /* Conditional if it is imported only in a function or another block. */
    enum { MPI_USE_UNSEEN, MPI_USE_CONDITIONAL, MPI_USE_CERTAIN } mpi;
    bool is_open_ended; /* it runs code that was not read, and that is not Python's own */
    bool spawns;
    bool is_inline;
    const char *identity; /* its script or module */
};
/* With folders of installed packages, it reads those too, and code that comes on standard input. */
struct python_code read_python_code(char *const *command, const char *standard_folder,
                                    const struct words *installed_folders);

/* program.c: how a command is to run. */
struct program {
    enum program_kind {
        PROGRAM_OTHER,      /* a wrapper, or a plain command */
        PROGRAM_LINKED,     /* it starts its own PEs */
        PROGRAM_TAKEN_OVER, /* it does so with takeover_preload as its LD_PRELOAD */
        PROGRAM_PYTHON,     /* the same, but it may never use MPI */
    } kind;
    const char *file;
    char **command;
    struct words preloads; /* that a takeover needs besides its own library */
    struct python_code python;
};

static inline bool is_taken_over(const struct program *program)
{
    return program->kind == PROGRAM_TAKEN_OVER || program->kind == PROGRAM_PYTHON;
}

/* Refuses one that is missing. */
const char *locate_program(const char *name, const char *search_path);
/* Both refuse one that was built with another library; the first also one that is missing. */
struct program find_program(char **command, const char *search_path);
struct program judge_program(const char *file, char **command);

/* python.c: if the program is Python or a script of its, makes the interpreter its file. */
bool find_python(struct program *program);
/* Reads more than a direct launch has a use for. */
void read_python_in_depth(struct program *program);
bool lacks_python_library(const struct program *program);
/* Gives it a file that can be copied. */
void prepare_takeover(struct program *program);

/* sentry.c */
/* For a command that is no program of the job, and may start one. */
void post_sentry(void);
_Noreturn void judge_for_sentry(const char *file, char **command);

/* takeover.c */
void keep_ucx_idle(void);
char *takeover_preload(const struct program *program);
/* Adds gdb's flags for the same, which leave gdb and its shell alone. */
void take_over_in_gdb(const struct program *program, struct words *flags);
/* The paths as a list for the loader, after `first` unless that is NULL. */
char *preload_list(const char *first, const struct words *libraries);
/* The path of the stand-in for a library of that name, or NULL. */
const char *stand_in_for(const char *library);
struct words list_stand_ins(void);

/* tool_commands.c */
const char *find_gdb(void);
/* That of --gdb, with further flags of gdb's. */
char **gdb_command(struct program *program, const struct words *flags);
/* Whether it is a tool that watches one process, and is given a program that starts its own PEs. */
bool watches_whole_job(char **command);

/* libraries.c: the path of each, or none if one is missing. */
struct words list_libraries(const char *program);
void refuse_draft_abi(const char *name, const char *program, const struct words *stand_ins);

/* runs.c */
void prepare_runs(const struct request *request);
struct outcome run_once(const struct request *request);
bool asks_to_stop(int signal_number);
/* Whether a signal has asked the launcher to stop. */
bool runs_are_interrupted(void);
_Noreturn void end_like(struct outcome outcome);

static inline bool has_failed(struct outcome outcome)
{
    return outcome.status || outcome.signal;
}

/* repeat.c: once, or as often as --repeat says. */
struct outcome run_job(const struct request *request);
/* The command line that makes the run as the variables now have it. */
char *present_command(const struct request *request);

/* grading.c: the first returns whether the launcher must outlive the job. */
bool begin_grading(const struct request *request, const struct options *options);
struct outcome finish_grading(const struct request *request, struct outcome outcome,
                              char *const *argv);

/* pe_counts.c */
/* Takes the further words of "-np 2, 3, 4" from argv, by optind. */
char *join_pe_counts(char *first, char **argv);
/* Returns the largest. */
int read_pe_counts(struct pe_counts *counts, const char *flag, const char *list);
/* The outcome is the first failure's. */
struct outcome run_each_pe_count(const struct request *request);
