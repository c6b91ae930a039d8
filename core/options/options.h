/* A job's options. One table in options.c yields the launcher's flags, the variables that carry
 * them, --help and SHMEM_INFO. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_PES = 32768 };

/* Strings are NULL when not given, and last until the variables are changed or read again. */
struct options {
    int npes;
    int pes_per_node; /* 0: all on one node */
    bool has_symmetric_size;
    size_t symmetric_size;
    bool print_version, print_info, debug;
    bool tag_output, timestamp_output, ordered_output;
    /* Paths in which %r stands for the PE's number and %% for %. They hold no other %. */
    const char *stdout_pattern, *stderr_pattern;
    double timeout_seconds; /* 0: none */
    bool check;
    const char *suppressions; /* from --suppress and --suppress-file; see suppressions.h */
    const char *suppression_file;
    bool chaos;
    uint64_t chaos_seed;
    bool stats;
    const char *trace_path, *report_path;
};

/* Reads the variables. A bad value gets a "shmemu:" message on standard error, and false. */
bool options_from_environment(struct options *options);

/* What SHMEM_INFO prints: each variable, its value and its meaning. */
void options_print_info(FILE *out);

/* The oshrun command that runs argv with the present variables and these options' seed, quoted
 * for a shell, with no newline. */
void options_print_command(FILE *out, const struct options *options, char *const *argv);
