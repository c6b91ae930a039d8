/* How every MPI routine begins and fails.
 *
 * A routine makes an entry and passes it to each function that checks an argument. The first
 * mistake goes to the error handler and is remembered. The check then returns something harmless
 * (MPI_COMM_WORLD for a bad communicator), so a routine can look at all its arguments and test
 * entry->error once, before it changes anything. */
#pragma once

#include "core/job/ending.h"
#include "core/job/observer.h"
#include "mpi/abi.h"
#include "mpi/routine.h"
#include "mpi/state.h"

struct entry {
    struct call call;
    struct mpi_pe *pe;
    struct comm *comm; /* whose handler takes an error; NULL if it has no object */
    int error;
    bool is_nonblocking;
    bool is_forgiven;     /* a file's handler has set the error to MPI_SUCCESS */
    bool is_persistent;   /* a collective whose request is returned without being started */
    MPI_Request *request; /* where a nonblocking routine returns one */
    struct op *op;        /* while observers watch the call */
};

#define ENTER_AS(made) enter_mpi(&(struct entry){.call = made})
#define ENTER() ENTER_AS(this_call)
#define ENTER_NONBLOCKING(result) enter_nonblocking(ENTER(), result)
/* For routines that also work before MPI_Init and after MPI_Finalize. */
#define ENTER_ANY_TIME() (&(struct entry){.call = this_call, .pe = mpi_state(this_call)})

_Noreturn void refuse_entry(struct call call);

/* The calling PE's, in any phase. */
struct mpi_pe *mpi_state(struct call call);

static ALWAYS_INLINE struct entry *enter_mpi(struct entry *entry)
{
    thread_stop_if_job_is_over();
    entry->pe = this_pe->mpi;
    if (UNLIKELY(!entry->pe || !entry->pe->users))
        refuse_entry(entry->call);
    return entry;
}

/* Raises an error unless the entry has one already, and returns the entry's. */
COLD int reject(struct entry *entry, int code, const char *text, ...) PRINTF_LIKE(3, 4);

/* For what only --check forbids. Where reject would end the job, this reports the error and returns
 * MPI_SUCCESS, and the call goes on. */
COLD int reject_leniently(struct entry *entry, int code, const char *text, ...) PRINTF_LIKE(3, 4);

/* For an error that deserves more than a headline: the finding that reject would raise, or NULL if
 * the program handles errors itself, and this one has been given to it. */
struct finding *reject_in_detail(struct entry *entry, int code, const char *text, ...)
    PRINTF_LIKE(3, 4);

/* For an argument that only the standard forbids: a finding, after which the call goes on. */
COLD void report_bad_argument(const struct entry *entry, const char *mistake, const char *help);

/* These three check an argument, and tell whether the entry is still free of errors. */

static inline bool require_pointer(struct entry *entry, const void *pointer, const char *role)
{
    if (UNLIKELY(!pointer))
        reject(entry, MPI_ERR_ARG, "the pointer to the %s is null", role);
    return pointer && !entry->error;
}

static inline bool require_count(struct entry *entry, MPI_Count count)
{
    if (UNLIKELY(count < 0))
        reject(entry, MPI_ERR_COUNT, "a count is negative (%lld)", (long long)count);
    return !entry->error;
}

static inline bool require_array(struct entry *entry, const void *array, MPI_Count length,
                                 const char *role)
{
    if (length < 0)
        reject(entry, MPI_ERR_ARG, "the number of %s is negative (%lld)", role, (long long)length);
    return length > 0 ? require_pointer(entry, array, role) : !entry->error;
}

static inline struct entry *enter_nonblocking(struct entry *entry, MPI_Request *request)
{
    entry->is_nonblocking = true;
    entry->request = request;
    return entry;
}

/* Each stores a result unless the entry has failed, and returns the entry's error. */
int give_int(struct entry *entry, int *result, int value);
int give_count(struct entry *entry, MPI_Count *result, MPI_Count value);
int give_address(struct entry *entry, MPI_Aint *result, MPI_Aint value);
int give_text(struct entry *entry, char *result, int *length, size_t room, const char *text);
/* The size is the room, and then what the text needs. Both count the final null. */
int give_sized_text(struct entry *entry, char *result, int *size, const char *text);
/* The first `room` of the values, or all if they are fewer. */
int give_ints(struct entry *entry, int *result, int room, const int *values, int count);

/* The part of a routine that communicates, waits, tests or probes. Observers see it as one op. */
typedef void routine_work(struct entry *entry, void *arguments);

/* Ops may nest. The work is NULL where all of it is the observers'. */
COLD void perform_observed(struct entry *entry, struct op *op, routine_work *work, void *arguments);

/* Does the work as an OP_CALL unless the entry has failed, and returns the entry's error. */
static ALWAYS_INLINE int perform_call(struct entry *entry, int peer, size_t bytes,
                                      routine_work *work, void *arguments)
{
    if (UNLIKELY(entry->error))
        return entry->error;
    before_synchronizing();
    if (UNLIKELY(job.is_observed))
        perform_observed(entry, &(struct op){.kind = OP_CALL, .peer = peer, .bytes = bytes}, work,
                         arguments);
    else
        work(entry, arguments);
    return entry->error;
}

/* For an op that may be deferred, and so has a perform of its own. */
COLD uint64_t new_request_id(void);

/* Tells observers that the program has seen the request end. The queue may be NULL. */
COLD void notice_completion(struct call call, uint64_t request,
                            const struct completion_queue *queue, int peer);

/* Ends the accesses of a queue to one PE, or with -1 to all. With no queue, all of MPI's. */
COLD void observe_completion(struct entry *entry, const struct completion_queue *queue, int peer,
                             bool is_local);
