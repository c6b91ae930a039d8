/* What MPI keeps for a PE (this_pe->mpi) and for the job. Both are made on first need, and last
 * until the job is closed. */
#pragma once

#include "core/job/handles.h"
#include "core/job/job.h"
#include "core/job/op.h"

enum object_kind {
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_ERRHANDLER,
    OBJECT_REQUEST,
    OBJECT_MESSAGE,
    OBJECT_WINDOW,
    OBJECT_FILE,
    OBJECT_SESSION,
    OBJECT_TOOL_SESSION,
    OBJECT_INTERNAL, /* counted like the others, and never seen by the program */
    OBJECT_KINDS
};

/* Of MPI_Init and MPI_Finalize, whatever sessions there are. */
enum phase { PHASE_FRESH, PHASE_OPEN, PHASE_FINALIZED };

struct mpi_pe {
    _Atomic enum phase phase;
    _Atomic int users;      /* see lifetime.h */
    _Atomic int tool_users; /* of MPI_T */
    struct threading threading;
    struct call initialized_by;
    int thread_level;     /* that MPI_Init provided */
    uint64_t main_thread; /* that called it */
    struct comm *world, *self;
    struct comm *everyone;            /* for making communicators from groups */
    _Atomic bool self_has_handler;    /* that the program has set */
    _Atomic uint32_t tickets;         /* one for each send that could be cancelled */
    _Atomic uint64_t last_request_id; /* for observers */
    _Atomic uint64_t windows_led;     /* in which it is rank 0 */
    _Atomic int foreign_last_code;    /* MPI_LASTUSEDCODE in another interface's terms (abi.h) */
    struct handle_table tables[OBJECT_KINDS];

    pthread_mutex_t
        sweep_lock; /* held while orphans are out of their list; a sweep may cause another */

    /* Guards all that follows. Never held while the program's code runs. */
    pthread_mutex_t lock;
    struct info *environment;
    struct file_defaults *files;
    struct annotations *annotations;
    struct added_error *added_errors, *removed_errors;
    char **latest_errors; /* by class: what went wrong, where the program handles errors */
    struct kind_datatype *kind_datatypes;
    struct mpi_request *open_requests; /* kept under --check only */
    struct mpi_request *orphans;       /* under way, with no handle */
    size_t orphan_count, orphans_before_sweep;
    struct attached_buffer *send_buffer; /* may be NULL */
};

struct mpi_job {
    struct group *world, *everyone;
    bool has_sessions; /* see leftovers.c */
    _Atomic int clean_exits;
};

extern struct mpi_job mpi_job;

struct mpi_pe *mpi_state_of_this_pe(void);

/* Each module's part in closing the job. */
void objects_close(struct mpi_pe *pe);
void annotations_close(struct mpi_pe *pe);
void added_errors_close(struct mpi_pe *pe);
