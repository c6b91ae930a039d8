/* The findings of all the runs of one launch, on their way to --findings. Each run appends those
 * that it prints to a file of handover.h, at options.journal_path, so a forked run needs no further
 * step and a run that dies loses none. A finding that the file has already is left out. */
#pragma once

#include "core/compiler.h"
#include "core/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST_PLACES = 32 };

/* No text is NULL. */
struct journal_entry {
    uint64_t key;     /* equal for one mistake in different runs; never 0 */
    const char *kind; /* its name */
    bool is_error;
    const char *text;    /* as printed, from its headline on */
    const char *command; /* that runs the job as it ran */
    size_t place_count;  /* at least 1 */
    struct journal_place {
        const char *path, *function, *note;
        int line; /* 0 if the path is the program's, which has no debug information */
    } places[MOST_PLACES];
};

struct journal {
    struct journal_entry *entries;
    size_t count;
    bool has_compared_output; /* some job has taken up --expect */
};

/* Says so if it cannot. */
void journal_add(const char *path, const struct journal_entry *entry);
/* The path may be NULL. */
void journal_note_comparison(const char *path);

/* It lasts as long as the process. */
struct journal journal_read(int file);

/* What the launcher gives to the plugin of trace/writers, which defines the function. */
struct sarif_log {
    struct journal journal;
    struct outcome outcome;
    const char *command;
};
#define SARIF_WRITER "shmemu_write_sarif"
EXPORT void shmemu_write_sarif(FILE *out, const void *log);
