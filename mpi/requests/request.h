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
    const struct piggyback *receipt; /* with attached_bytes: from the receive that took it */
    size_t attached_bytes;           /* of the buffer for MPI_Bsend that it takes up */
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
/* With `wait_in`, waits for those that take up the attached buffer. */
void sweep_orphans(struct mpi_pe *pe, const struct call *wait_in);
/* Sweeps only until that much of the attached buffer has come free. */
void reclaim_attached_bytes(struct mpi_pe *pe, size_t bytes);

/* Waits for those on the communicator that it is given. */
routine_work await_orphans_of_comm;

void report_open_requests(struct mpi_pe *pe);
