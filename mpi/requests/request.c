#include "mpi/requests/request.h"

#include "core/findings/finding.h"
#include "core/memory.h"
#include "mpi/requests/staging.h"
#include "mpi/requests/status.h"
#include "mpi/rules.h"

#include <stdlib.h>
#include <utlist.h>

enum { LEAST_ORPHANS_BEFORE_SWEEP = 16 };

void *request_keep(const struct mpi_request *model, size_t size, void (*dispose)(void *object))
{
    struct mpi_request *request = object_new(OBJECT_REQUEST, size, dispose);
    memcpy(&request->class, &model->class, size - offsetof(struct mpi_request, class));
    object_retain(request->comm);
    return request;
}

static void dispose_staged_request(void *object)
{
    struct mpi_request *request = object;
    if (request->staged->dispose_request)
        request->staged->dispose_request(request);
    staged_free(request->staged);
}

void request_adopt_staged(struct mpi_request *request, struct staged *staged)
{
    request->staged = staged;
    staged->dispose_request = request->object.dispose;
    request->object.dispose = dispose_staged_request;
}

void request_activate(struct entry *entry, struct mpi_request *request)
{
    request->call = entry->call;
    request->is_active = true;
    if (!requests_must_be_completed())
        return;
    request->is_listed_open = true;
    pthread_mutex_lock(&entry->pe->lock);
    DL_APPEND(entry->pe->open_requests, request);
    pthread_mutex_unlock(&entry->pe->lock);
}

static void unlist(struct mpi_pe *pe, struct mpi_request *request)
{
    if (!request->is_listed_open)
        return;
    request->is_listed_open = false;
    pthread_mutex_lock(&pe->lock);
    DL_DELETE(pe->open_requests, request);
    pthread_mutex_unlock(&pe->lock);
}

void report_open_requests(const struct entry *entry, const struct comm *session)
{
    const struct mpi_request *request;
    pthread_mutex_lock(&entry->pe->lock);
    DL_FOREACH(entry->pe->open_requests, request) {
        if (session && !(request->comm && request->comm->session == session))
            continue;
        struct finding *finding =
            finding_new(FINDING_OPEN_REQUEST, "a request from %s is still open at %s",
                        request->call.routine, entry->call.routine);
        finding_site(finding, this_pe->number, request->call);
        finding_help(finding, "complete it with MPI_Wait or MPI_Test; until then its buffer is in "
                              "use, and on a cluster the operation may never take place");
        finding_report(finding);
    }
    pthread_mutex_unlock(&entry->pe->lock);
}

struct request_wait {
    struct wait wait;
    const struct mpi_request *request;
};

static bool is_due(const struct wait *wait)
{
    const struct mpi_request *request = CONTAINER_OF(wait, struct request_wait, wait)->request;
    return request->class->is_due(request);
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct mpi_request *request = CONTAINER_OF(wait, struct request_wait, wait)->request;
    request->class->describe(request, out);
}

void request_describe_awaited(const struct mpi_request *request, struct awaited *awaited)
{
    awaited->request = request->class->number ? request->class->number(request) : 0;
    awaited->is_complete = request->class->is_due(request);
    if (request->class->list_parts)
        request->class->list_parts(request, awaited);
}

void request_make_complete(struct mpi_request *request)
{
    if (!request->class->advance(request) && request->class->buffer)
        request->class->buffer(request);
}

static bool describe_only(const struct selection *selection, size_t index, struct awaited *awaited)
{
    (void)index;
    request_describe_awaited(selection->context, awaited);
    return true;
}

void request_wait(struct mpi_request *request, struct call call)
{
    struct request_wait awaited = {{call, is_due, describe, &this_pe->bell, RUNG_SURELY}, request};
    if (UNLIKELY(job.is_observed) &&
        observe_selection(
            &(struct selection){&awaited.wait, 0, 1, describe_only, .context = request}) == 0)
        request_make_complete(request);
    while (!request->class->advance(request))
        wait_until_over(&awaited.wait);
}

void request_conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    entry->comm = request->comm;
    request->class->conclude(entry, request, status);
    if (UNLIKELY(request->staged))
        staged_copy_out(request->staged);
}

void request_finish(struct entry *entry, struct mpi_request *request, MPI_Request *handle,
                    MPI_Status *status)
{
    request_conclude(entry, request, status);
    unlist(entry->pe, request);
    request->is_active = false;
    if (!request->is_persistent && request->class->let_go)
        request->class->let_go(entry, request);
    entry->comm = NULL;
    if (!request->is_persistent) {
        object_take_back(request);
        *handle = MPI_REQUEST_NULL;
    }
}

static void add_orphan(struct mpi_pe *pe, struct mpi_request *request)
{
    pthread_mutex_lock(&pe->lock);
    DL_APPEND(pe->orphans, request);
    pe->orphan_count++;
    pthread_mutex_unlock(&pe->lock);
}

static bool may_still_take_room(const struct mpi_request *request)
{
    return request->attached_bytes && attached_bytes_need_receipts() && !request->is_flushed &&
           !request->room->is_unbounded && observers_rule_out_order(request->receipt, NULL);
}

static void give_back_room(struct mpi_pe *pe, const struct mpi_request *request)
{
    pthread_mutex_lock(&pe->lock);
    request->room->used -= request->attached_bytes;
    request->room->messages--;
    pthread_mutex_unlock(&pe->lock);
    object_release(request->room);
}

/* Those that it finds incomplete go to the back, so the next sweep begins where this one ended. */
void reclaim_attached_bytes(struct mpi_pe *pe, const struct attached_buffer *buffer, size_t bytes)
{
    pthread_mutex_lock(&pe->sweep_lock);
    pthread_mutex_lock(&pe->lock);
    struct mpi_request *unseen = pe->orphans, *incomplete = NULL;
    pe->orphans = NULL;
    pthread_mutex_unlock(&pe->lock);

    size_t freed = 0, freed_bytes = 0;
    while (unseen && freed_bytes < bytes) {
        struct mpi_request *request = unseen;
        DL_DELETE(unseen, request);
        if (!request->class->advance(request) || may_still_take_room(request)) {
            DL_APPEND(incomplete, request);
            continue;
        }
        freed++;
        if (request->attached_bytes) {
            freed_bytes += request->room == buffer ? request->attached_bytes : 0;
            give_back_room(pe, request);
        }
        object_release(request);
    }
    pthread_mutex_lock(&pe->lock);
    DL_CONCAT(pe->orphans, unseen);
    DL_CONCAT(pe->orphans, incomplete);
    pe->orphan_count -= freed;
    if (!unseen)
        pe->orphans_before_sweep = 2 * pe->orphan_count + LEAST_ORPHANS_BEFORE_SWEEP;
    pthread_mutex_unlock(&pe->lock);
    pthread_mutex_unlock(&pe->sweep_lock);
}

static void sweep_orphans(struct mpi_pe *pe)
{
    reclaim_attached_bytes(pe, NULL, SIZE_MAX);
}

struct mpi_request **select_orphans(struct mpi_pe *pe, request_filter *filter, const void *context,
                                    size_t *count)
{
    pthread_mutex_lock(&pe->sweep_lock);
    pthread_mutex_lock(&pe->lock);
    struct mpi_request **selected = allocate(pe->orphan_count + 1, sizeof(void *)), *request;
    *count = 0;
    DL_FOREACH(pe->orphans, request)
        if (filter(request, context))
            object_retain(selected[(*count)++] = request);
    pthread_mutex_unlock(&pe->lock);
    pthread_mutex_unlock(&pe->sweep_lock);
    return selected;
}

struct held_requests {
    struct object object;
    struct mpi_request **requests;
};

static void dispose_held(void *object)
{
    free(((struct held_requests *)object)->requests);
}

void await_orphans(struct entry *entry, request_filter *filter, const void *context)
{
    size_t count;
    struct mpi_request **awaited = select_orphans(entry->pe, filter, context, &count);
    /* The job may end during a wait, and then finds the array by its object. */
    struct held_requests *held = object_new(OBJECT_INTERNAL, sizeof *held, dispose_held);
    held->requests = awaited;
    for (size_t index = 0; index < count; index++) {
        request_wait(awaited[index], entry->call);
        awaited[index]->is_flushed = true;
        object_release(awaited[index]);
    }
    object_release(held);
    sweep_orphans(entry->pe);
}

void request_orphan(struct mpi_pe *pe, struct mpi_request *request)
{
    request->object.handed_out = 0;
    add_orphan(pe, request);
    pthread_mutex_lock(&pe->lock);
    bool are_many = pe->orphan_count > pe->orphans_before_sweep;
    pthread_mutex_unlock(&pe->lock);
    if (are_many)
        sweep_orphans(pe);
}

/* NULL on an error, which MPI_REQUEST_NULL is. */
static struct mpi_request *live_request_at(struct entry *entry, const MPI_Request *handle)
{
    struct mpi_request *request = require_pointer(entry, handle, "request")
                                      ? object_of(entry, OBJECT_REQUEST, *handle)
                                      : NULL;
    entry->comm = request ? request->comm : NULL;
    return request;
}

ROUTINE(MPI_Request_free, MPI_Request *request)
{
    struct entry *entry = ENTER();
    struct mpi_request *freed = live_request_at(entry, request);
    if (!freed)
        return entry->error;
    unlist(entry->pe, freed);
    if ((freed->class->let_go && freed->class->let_go(entry, freed)) || !freed->is_active)
        object_take_back(freed);
    else
        request_orphan(entry->pe, freed);
    *request = MPI_REQUEST_NULL;
    return entry->error;
}

static void cancel_request(struct entry *entry, void *argument)
{
    struct mpi_request *request = argument;
    if (!request->class->cancel)
        reject(entry, MPI_ERR_REQUEST, "a request from %s cannot be cancelled",
               request->call.routine);
    else if (request->is_active)
        request->class->cancel(entry, request);
}

ROUTINE(MPI_Cancel, MPI_Request *request)
{
    struct entry *entry = ENTER();
    return perform_call(entry, -1, 0, cancel_request, live_request_at(entry, request));
}

struct starting {
    int count;
    MPI_Request *handles;
};

static void start_requests(struct entry *entry, void *arguments)
{
    const struct starting *starting = arguments;
    for (int index = 0; index < starting->count && !entry->error; index++) {
        struct mpi_request *request = live_request_at(entry, &starting->handles[index]);
        if (!request)
            return;
        if (!request->is_persistent || request->is_active) {
            reject(entry, MPI_ERR_REQUEST, "the request is %s",
                   request->is_persistent ? "active already" : "not a persistent one");
            return;
        }
        request_activate(entry, request);
        if (UNLIKELY(request->staged))
            staged_copy_in(request->staged);
        request->class->start(entry, request);
    }
}

static int start_all(struct entry *entry, int count, MPI_Request *handles)
{
    require_array(entry, handles, count, "requests");
    return perform_call(entry, -1, 0, start_requests, &(struct starting){count, handles});
}

ROUTINE(MPI_Start, MPI_Request *request)
{
    return start_all(ENTER_NONBLOCKING(request), 1, request);
}

ROUTINE(MPI_Startall, int count, MPI_Request requests[])
{
    return start_all(ENTER_NONBLOCKING(requests), count, requests);
}
