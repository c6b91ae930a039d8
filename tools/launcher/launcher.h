/* The launcher turns flags into variables and then becomes the program, which starts its own PEs.
 * Only --repeat keeps a process of ours alive beside the job. */
#pragma once

#include "core/options/option_table.h"

#include <stdbool.h>

/* What the flags ask for, beyond the variables that they set. */
struct request {
    char **command; /* the program and its arguments */
    int repeat;     /* 0: run once, as it is */
    bool wants_gdb;
    bool has_npes;
    int implied_npes; /* by a host list or a mapping, for when there is no -np */
};

/* flags.c */
struct request read_flags(int argc, char **argv);
void set_variable(const char *name, const char *value);
/* Acts as that option's flag does; the name is the flag as it was typed. */
void apply_option(struct request *request, enum option_id id, const char *name, const char *value);

/* cluster_flags.c: those of other launchers. */
struct cluster_flags {
    const char *names; /* apart by spaces, without dashes */
    int value_count;
    void (*apply)(struct request *request, const char *name, char *const *values); /* or NULL */
};
extern const struct cluster_flags cluster_flags[]; /* ends with a row that has no names */

/* hosts.c: each refuses another machine, and returns the number of slots. */
int read_host_list(const char *flag, const char *list);
int read_host_file(const char *flag, const char *path);

/* help.c */
_Noreturn void print_help(void);
_Noreturn void print_version(void);

/* program.c: the file to run for the command, unless it is missing or was built with another
 * library. */
const char *find_program(char *const *command);

/* repeat.c */
_Noreturn void run_repeatedly(const char *file, char *const *command, int runs,
                              uint64_t first_seed);
