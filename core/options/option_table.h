/* One table yields the launcher's flags, the variables that carry them, --help and SHMEM_INFO. */
#pragma once

#include "core/options/option_values.h"
#include "core/options/options.h"

#include <stdio.h>

/* The launcher's own, for the files of core/output/handover.h. */
#define TRANSCRIPT_VARIABLE "SHMEMU_TRANSCRIPT"
#define JOURNAL_VARIABLE "SHMEMU_JOURNAL"
#define SCALING_VARIABLE "SHMEMU_SCALING"
/* Marks the children of a job, which run as one PE. */
#define PARENT_VARIABLE "SHMEMU_PARENT_JOB"
/* The launcher as the user typed it, since the oshrun on the PATH may be another MPI's. */
#define LAUNCHER_VARIABLE "SHMEMU_LAUNCHER"

enum option_id {
    OPTION_NPES,
    OPTION_PPN,
    OPTION_HEAP_SIZE,
    OPTION_EXPORT,
    OPTION_TAG_OUTPUT,
    OPTION_TIMESTAMP_OUTPUT,
    OPTION_ORDERED_OUTPUT,
    OPTION_STDOUT_FILE,
    OPTION_STDERR_FILE,
    OPTION_TIMEOUT,
    OPTION_CHECK,
    OPTION_SUPPRESS,
    OPTION_SUPPRESS_FILE,
    OPTION_CHAOS,
    OPTION_REPEAT,
    OPTION_EXPLORE,
    OPTION_REPLAY,
    OPTION_EXPECT,
    OPTION_FINDINGS,
    OPTION_GDB,
    OPTION_MACHINE,
    OPTION_LATENCY,
    OPTION_BANDWIDTH,
    OPTION_CPU_SPEED,
    OPTION_NO_COMPUTE,
    OPTION_WEAK,
    OPTION_STATS,
    OPTION_TRACE,
    OPTION_REPORT,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_PRINT_VERSION,
    OPTION_PRINT_INFO,
    OPTION_DEBUG,
    OPTION_COUNT
};

struct option_row {
    const char *flag;         /* as shown, with its dashes; NULL for a variable alone */
    const char *value_name;   /* NULL when the flag takes no value */
    const char *implied;      /* the value when the flag comes without one; NULL if it must not */
    const char *variable;     /* NULL when only the launcher acts on the flag */
    const char *old_variable; /* the deprecated spelling */
    value_parser *parse;
    size_t offset; /* of the variable's field in struct options */
    const char *meaning;
};

extern const struct option_row option_table[OPTION_COUNT];

/* Whether this value, as an empty one or `off`, leaves the option as if it were not given. */
bool option_is_switched_off(const struct option_row *row, const char *text);

/* Parses text into *field. A bad value gets a message that calls the option by name, and false. */
bool option_parse(const struct option_row *row, const char *name, const char *text, void *field);

/* Reads the variables. A bad value gets a "shmemu:" message on standard error, and false. */
bool options_from_environment(struct options *options);

/* For a job of its own inside a rank, whose output the rank's launcher already handles. */
void options_drop_output_variables(void);

/* What SHMEM_INFO prints: each variable, its value and its meaning. */
void options_print_info(FILE *out);

/* The oshrun command that runs argv with the present variables and these options' seed, quoted
 * for a shell, with no newline. */
void options_print_command(FILE *out, const struct options *options, char *const *argv);
