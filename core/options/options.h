/* A job's options. option_table.h reads them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    const char *expect_pattern;  /* a path in which %n stands for the number of PEs */
    const char *transcript_path; /* from whoever compares runs; see core/output/variety.h */
    const char *journal_path;    /* from the launcher; see core/output/journal.h */
    double timeout_seconds;      /* 0: none */
    double seconds_spent;        /* of that, by wrappers before the job began */
    bool check;
    const char *suppressions; /* from --suppress and --suppress-file; see suppressions.h */
    const char *suppression_file;
    bool chaos;
    uint64_t chaos_seed;
    int explore;                      /* the most schedules; 0 for no search */
    const char *replay;               /* see schedule/explore/token.h */
    bool is_run_of_search, is_unseen; /* in a run of --explore: whether its output is hidden */
    const char *machine;
    bool has_latency;
    double latency;   /* in nanoseconds */
    double bandwidth; /* in bytes a nanosecond; 0: the machine's */
    double cpu_speed; /* 0: the machine's */
    bool no_compute, weak_scaling;
    const char *scaling_path; /* from the launcher: core/output/predictions.h */
    bool stats;
    const char *trace_path, *report_path;
    char *const *command; /* the launcher's, if the job is behind a wrapper */
};

/* Whether the job runs on modelled time. */
static inline bool options_name_machine(const struct options *options)
{
    return options->machine || options->has_latency || options->bandwidth > 0;
}
