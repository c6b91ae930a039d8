/* Requests. A blocking call uses one too, on its stack and with no handle.
 *
 * No request needs its own PE in order to let others go on: whoever arrives second does the work.
 * So several requests can be awaited one after another, in any order. Whatever makes a request due
 * rings its PE's bell, so one sleeper can await any of them. */
#pragma once

#include "core/job/selection.h"
#include "core/waiting/wait.h"
#include "mpi/communicators/comm.h"

struct mpi_request;

struct request_class {
    /* Whether advance has something to do or to tell. Changes nothing, on any thread. */
    bool (*is_due)(const struct mpi_request *request);
    /* Does what is due, and tells whether the request is complete. */
    bool (*advance)(struct mpi_request *request);
    /* As for a wait: "for a message from ...". */
    void (*describe)(const struct mpi_request *request, FILE *out);
    /* Of a complete request: fills the status and raises its error. May be called again. */
    void (*conclude)(struct entry *entry, struct mpi_request *request, MPI_Status *status);

    /* These may be NULL. */
    void (*start)(struct entry *entry, struct mpi_request *request);
    void (*cancel)(struct entry *entry, struct mpi_request *request);
    /* The program gives up its handle. Returns whether the request may go at once, though it is
     * active. */
    bool (*let_go)(struct entry *entry, struct mpi_request *request);
    /* That of the op which completes it, or 0. */
    uint64_t (*number)(const struct mpi_request *request);
    /* Makes a send complete, though its receive has not come. */
    void (*buffer)(struct mpi_request *request);
    /* In place of a number, if it stands for several ops. */
    void (*list_parts)(const struct mpi_request *request, struct awaited *awaited);
};

/* The room for buffered sends that a PE, a session or a communicator has. Its PE's lock guards it.
 */
struct attached_buffer {
    struct object object;
    void *start;
    size_t size, used, messages;
    struct call attached_by;
    _Atomic bool is_tight;     /* as has been reported: it needs a usual library's overhead */
    _Atomic bool is_unbounded; /* it is automatic, or has been reported as too small */
};

/* The first member of each kind of request. */
struct mpi_request {
    struct object object;
    struct staged *staged; /* see staging.h; not set in a request on the stack */
    const struct request_class *class;
    struct call call; /* that started it */
    struct comm *comm;
    bool is_active, is_persistent;
    bool is_listed_open;
    size_t attached_bytes;           /* that a buffered send takes up. If it is not 0: */
    struct attached_buffer *room;    /* of what, with a reference */
    const struct piggyback *receipt; /* from the receive that took it */
    _Atomic bool is_flushed;         /* the program knows that it is complete */
    struct mpi_request *prev, *next; /* among its PE's open requests or orphans */
};

/* Makes a lasting copy of a request on the stack, which is not started yet. `dispose` must release
 * the communicator, which this retains. */
void *request_keep(const struct mpi_request *model, size_t size, void (*dispose)(void *object));

/* The request was given these copies as its buffers. It refreshes them whenever it is started,
 * copies them back when it is concluded, and frees them. */
void request_adopt_staged(struct mpi_request *request, struct staged *staged);

void request_activate(struct entry *entry, struct mpi_request *request);

/* For observe_selection; and after it has chosen the request. */
void request_describe_awaited(const struct mpi_request *request, struct awaited *awaited);
void request_make_complete(struct mpi_request *request);

void request_wait(struct mpi_request *request, struct call call);

void request_conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status);

/* Of a complete request: concludes it, and then frees it or makes it inactive. */
void request_finish(struct entry *entry, struct mpi_request *request, MPI_Request *handle,
                    MPI_Status *status);

/* Returns a request that is complete from the start. */
void give_finished_request(struct entry *entry);

/* An active request lives on without its handle, until a sweep finds it complete. */
void request_orphan(struct mpi_pe *pe, struct mpi_request *request);
/* Sweeps only until that much of the buffer has come free. */
void reclaim_attached_bytes(struct mpi_pe *pe, const struct attached_buffer *buffer, size_t bytes);

typedef bool request_filter(const struct mpi_request *request, const void *context);

/* An array from allocate, with a reference to each. */
struct mpi_request **select_orphans(struct mpi_pe *pe, request_filter *filter, const void *context,
                                    size_t *count);
/* That flushes those which are buffered sends. */
void await_orphans(struct entry *entry, request_filter *filter, const void *context);

/* Of one session's communicators, or with NULL all. */
void report_open_requests(const struct entry *entry, const struct comm *session);
