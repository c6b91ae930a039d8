/* Requests that the program itself completes, and those that are complete from the start. */
#include "mpi/requests/request.h"
#include "mpi/requests/status.h"

struct generalized {
    struct mpi_request request;
    /* All three are NULL in the library's own. */
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *release;
    MPI_Grequest_cancel_function *cancel;
    void *state;
    _Atomic bool is_complete;
    /* The program's handle, and its call of MPI_Grequest_complete. The later one releases. */
    _Atomic int claims;
};

static bool is_complete(const struct mpi_request *request)
{
    return ((const struct generalized *)request)->is_complete;
}

static bool advance(struct mpi_request *request)
{
    return is_complete(request);
}

static void describe(const struct mpi_request *request, FILE *out)
{
    (void)request;
    fputs("for a call of MPI_Grequest_complete", out);
}

static void pass_on(struct entry *entry, const char *callback, int code)
{
    if (code)
        reject(entry, from_program(CONSTANT_ERROR, code),
               "the %s callback of a generalized request returned %d", callback, code);
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    struct generalized *own = (struct generalized *)request;
    MPI_Status queried;
    status_make_empty(&queried);
    if (own->query)
        pass_on(entry, "query",
                this_pe->foreign_abi ? this_pe->foreign_abi->query(own->query, own->state, &queried)
                                     : own->query(own->state, &queried));
    status_fill(status, queried.MPI_SOURCE, queried.MPI_TAG, status_size(&queried),
                queried.MPI_internal[STATUS_IS_CANCELLED]);
}

static void cancel(struct entry *entry, struct mpi_request *request)
{
    struct generalized *own = (struct generalized *)request;
    if (own->cancel)
        pass_on(entry, "cancel", own->cancel(own->state, own->is_complete));
}

static bool drop_claim(struct entry *entry, struct mpi_request *request)
{
    struct generalized *own = (struct generalized *)request;
    if (--own->claims == 0 && own->release)
        pass_on(entry, "free", own->release(own->state));
    return true;
}

static const struct request_class generalized_class = {
    is_complete, advance, describe, conclude, .cancel = cancel, .let_go = drop_claim};

static struct generalized *give_generalized(struct entry *entry)
{
    struct generalized *own = object_new(OBJECT_REQUEST, sizeof *own, NULL);
    own->request.class = &generalized_class;
    own->claims = 2;
    request_activate(entry, &own->request);
    *entry->request = own->request.object.handle;
    return own;
}

void give_finished_request(struct entry *entry)
{
    give_generalized(entry)->is_complete = true;
}

ROUTINE(MPI_Grequest_start, MPI_Grequest_query_function *query_fn,
        MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn,
        void *extra_state, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    if (!require_pointer(entry, request, "request"))
        return entry->error;
    struct generalized *own = give_generalized(entry);
    own->query = query_fn;
    own->release = free_fn;
    own->cancel = cancel_fn;
    own->state = extra_state;
    /* A copy of the handle stays good for MPI_Grequest_complete after MPI_Request_free. */
    object_hand_out(own);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Grequest_complete, MPI_Request request)
{
    struct entry *entry = ENTER();
    struct generalized *own = object_of(entry, OBJECT_REQUEST, request);
    if (!own || own->request.class != &generalized_class || own->is_complete)
        return reject(entry, MPI_ERR_REQUEST, "the request is not a pending generalized one");
    drop_claim(entry, &own->request);
    own->is_complete = true;
    bell_ring_lightly(&this_pe->bell);
    object_take_back(own);
    return entry->error;
}
