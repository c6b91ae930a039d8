/* A finding as data. finding.h builds and raises one. */
#pragma once

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum finding_kind {
    FINDING_NOT_INITIALIZED,
    FINDING_BAD_PE,
    FINDING_BAD_ARGUMENT,
    FINDING_NOT_SYMMETRIC,
    FINDING_OUT_OF_BOUNDS,
    FINDING_USE_AFTER_FREE,
    FINDING_UNWRITTEN_MEMORY,
    FINDING_FOREIGN_POINTER,
    FINDING_BAD_PSYNC,
    FINDING_LOCK_MISUSE,
    FINDING_THREAD_MISUSE,
    FINDING_COLLECTIVE_MISMATCH,
    FINDING_DEADLOCK,
    FINDING_TIMEOUT,
    FINDING_INTERRUPTED,
    FINDING_RACE,
    FINDING_CRASH,
    FINDING_HEAP_FULL,
    FINDING_SHARED_PROCESS,
    FINDING_NO_REPLAY,
    FINDING_MPI_ERROR,
    FINDING_TYPE_MISMATCH,
    FINDING_OPEN_REQUEST,
    FINDING_LOST_MESSAGE,
    FINDING_NO_FINALIZE,
    FINDING_LEAK,
    FINDING_WRONG_OUTPUT,
    FINDING_KIND_COUNT
};

struct finding_site {
    int pe;
    struct call call;
    char *note; /* or NULL */
    /* Which call from that line is meant: the one at this bookmark of its thread, or with an
     * address the first from there on that accesses it. 0 and NULL where they are not known. */
    uint64_t bookmark;
    const void *address;
};

struct finding {
    enum finding_kind kind;
    bool is_error;
    bool lets_job_go_on; /* though it is an error */
    char *headline;
    struct finding_site *sites;
    size_t site_count;
    char *details; /* lines, each with its newline; or NULL */
    char *help;    /* or NULL */
    char *text;    /* all of it as it was printed, without color */
    struct finding *prev, *next;
};

/* As in "error[not-symmetric]". */
const char *finding_kind_name(enum finding_kind kind);
/* A sentence, without its final stop. */
const char *finding_kind_summary(enum finding_kind kind);

/* Adds a site whose note is from allocate, and takes the note over. */
void finding_add_site(struct finding *finding, struct finding_site site);
/* Adds a line that is from allocate, and frees it. */
void finding_add_detail(struct finding *finding, char *line);

void finding_free(struct finding *finding);
