/* Waiting for requests and testing them: one, any, all or some. */
#include "core/job/memo.h"
#include "core/job/model.h"
#include "core/supervision/polls.h"
#include "core/waiting/round_robin.h"
#include "mpi/requests/request.h"
#include "mpi/requests/status.h"

enum { MOST_REQUESTS_DESCRIBED = 4, REQUESTS_SEARCHED_FOR_CHOICES = 64, ARRAYS_REMEMBERED = 4 };

struct completion {
    struct wait wait;
    struct mpi_pe *pe;
    int count;
    MPI_Request *handles;
    MPI_Status *statuses;
    bool is_test;
    bool keeps_requests; /* it only asks for their statuses */
    bool is_met;         /* the flag of a test */
    int *indices;        /* of the finished ones */
    int finished;        /* MPI_UNDEFINED when none was active */
    bool has_failures;   /* and so every status gets its MPI_ERROR */
};

/* NULL for one that is null, inactive or invalid. */
static struct mpi_request *active_request(const struct completion *completion, int index)
{
    struct mpi_request *request =
        handle_find(&completion->pe->tables[OBJECT_REQUEST], (uintptr_t)completion->handles[index]);
    return request && request->is_active ? request : NULL;
}

static bool is_complete(const struct completion *completion, int index)
{
    struct mpi_request *request = active_request(completion, index);
    return request && request->class->advance(request);
}

static bool any_is_due(const struct wait *wait)
{
    const struct completion *completion = CONTAINER_OF(wait, struct completion, wait);
    for (int index = 0; index < completion->count; index++) {
        const struct mpi_request *request = active_request(completion, index);
        if (request && request->class->is_due(request))
            return true;
    }
    return false;
}

static void describe_pending(const struct wait *wait, FILE *out, bool needs_all)
{
    const struct completion *completion = CONTAINER_OF(wait, struct completion, wait);
    int described = 0;
    for (int index = 0; index < completion->count; index++) {
        const struct mpi_request *request = active_request(completion, index);
        if (!request || request->class->is_due(request) || ++described > MOST_REQUESTS_DESCRIBED)
            continue;
        fputs(described == 1 ? "" : needs_all ? "\nand " : "\nor ", out);
        request->class->describe(request, out);
    }
    if (described > MOST_REQUESTS_DESCRIBED)
        fprintf(out, "\n%s %d more requests", needs_all ? "and for" : "or for any of",
                described - MOST_REQUESTS_DESCRIBED);
}

static void describe_any(const struct wait *wait, FILE *out)
{
    describe_pending(wait, out, false);
}

static void describe_all(const struct wait *wait, FILE *out)
{
    describe_pending(wait, out, true);
}

static bool describe_request(const struct selection *selection, size_t index,
                             struct awaited *awaited)
{
    const struct mpi_request *request = active_request(selection->context, (int)index);
    if (request)
        request_describe_awaited(request, awaited);
    return request;
}

enum selecting { SELECTING_ANY, SELECTING_FURTHER, SELECTING_ALL };

/* Lets the observers decide, from that index on. */
static COLD size_t select_from(struct entry *entry, struct completion *completion, int first,
                               enum selecting what)
{
    completion->wait =
        (struct wait){entry->call, .describe = what == SELECTING_ALL ? describe_all : describe_any};
    size_t chosen = observe_selection(&(struct selection){
        &completion->wait, (size_t)first, (size_t)completion->count, describe_request, completion,
        completion->is_test || what == SELECTING_FURTHER, what == SELECTING_ALL});
    for (size_t index = chosen; index < (size_t)completion->count; index++) {
        if (active_request(completion, (int)index))
            request_make_complete(active_request(completion, (int)index));
        if (what != SELECTING_ALL)
            break;
    }
    return chosen;
}

static bool is_selected_for(void)
{
    return UNLIKELY(job.is_observed) && observers_select();
}

static bool require_requests(struct entry *entry, const struct completion *completion)
{
    for (int index = 0; index < completion->count && !entry->error; index++)
        if (completion->handles[index] != MPI_REQUEST_NULL)
            object_of(entry, OBJECT_REQUEST, completion->handles[index]);
    return !entry->error;
}

static int index_after(const struct completion *completion, int index)
{
    return index + 1 < completion->count ? index + 1 : 0;
}

/* The index of the first that is complete, from `start` on and around. Otherwise the count, after a
 * test that missed or an error, or MPI_UNDEFINED if none is active. Handles are checked only as far
 * as the search goes, so a loop of MPI_Waitany over a long array does not look all of them up each
 * time. */
static int await_first(struct entry *entry, struct completion *completion, int start)
{
    if (is_selected_for()) {
        size_t chosen = require_requests(entry, completion)
                            ? select_from(entry, completion, 0, SELECTING_ANY)
                            : SELECTION_MISSED;
        if (chosen != SELECTION_LEFT_OPEN)
            return chosen == SELECTION_MISSED ? completion->count : (int)chosen;
    }
    for (;;) {
        bool has_active = false;
        for (int left = completion->count, index = start; left--;
             index = index_after(completion, index)) {
            if (completion->handles[index] == MPI_REQUEST_NULL)
                continue;
            struct mpi_request *request =
                object_of(entry, OBJECT_REQUEST, completion->handles[index]);
            if (!request)
                return completion->count;
            if (request->is_active && request->class->advance(request))
                return index;
            has_active |= request->is_active;
        }
        if (!has_active)
            return MPI_UNDEFINED;
        if (completion->is_test) {
            poll_missed();
            return completion->count;
        }
        completion->wait =
            (struct wait){entry->call, any_is_due, describe_any, &this_pe->bell, RUNG_SURELY};
        wait_until_over(&completion->wait);
    }
}

static COLD int choose_complete(const struct completion *completion, int first)
{
    int candidates[REQUESTS_SEARCHED_FOR_CHOICES] = {first};
    size_t count = 1;
    for (int index = index_after(completion, first), searched = 1;
         index != first && searched < REQUESTS_SEARCHED_FOR_CHOICES;
         index = index_after(completion, index), searched++)
        if (is_complete(completion, index))
            candidates[count++] = index;
    return candidates[observe_choice(count)];
}

static void finish(struct entry *entry, const struct completion *completion, int index,
                   MPI_Status *status)
{
    struct mpi_request *request = active_request(completion, index);
    if (!request)
        status_make_empty(status);
    else if (completion->keeps_requests)
        request_conclude(entry, request, status);
    else
        request_finish(entry, request, &completion->handles[index], status);
}

static void complete_any(struct entry *entry, void *arguments)
{
    struct completion *completion = arguments;
    if (completion->is_test || completion->count > 1)
        model_inquire();
    const void *const *array = completion->count > 1 ? (const void *)completion->handles : NULL;
    int index = await_first(entry, completion,
                            array ? (int)round_robin_begin(array, (size_t)completion->count) : 0);
    completion->is_met = index != completion->count;
    completion->finished = MPI_UNDEFINED;
    if (index == MPI_UNDEFINED)
        status_make_empty(completion->statuses);
    if (index == MPI_UNDEFINED || !completion->is_met)
        return;
    if (UNLIKELY(job.is_observed) && observers_schedule())
        index = choose_complete(completion, index);
    if (array)
        round_robin_end(array, (size_t)index_after(completion, index));
    completion->finished = index;
    finish(entry, completion, index, completion->statuses);
}

/* Finishes a request into the next status. MPI_ERROR is set in all of them or in none. */
static void finish_into_next(struct entry *entry, struct completion *completion, int index)
{
    MPI_Status *status = completion->statuses ? &completion->statuses[completion->finished] : NULL;
    finish(entry, completion, index, status);
    if (status && entry->error && !completion->has_failures)
        for (MPI_Status *earlier = completion->statuses; earlier < status; earlier++)
            earlier->MPI_ERROR = MPI_SUCCESS;
    completion->has_failures |= entry->error != MPI_SUCCESS;
    if (status && completion->has_failures)
        status->MPI_ERROR = entry->error;
    entry->error = MPI_SUCCESS;
    completion->finished++;
}

/* Where the thread's last MPI_Testall of an array stopped. One incomplete request is enough to say
 * no, so a loop of tests goes on from there, and only its first and last calls read the whole. */
struct miss {
    const MPI_Request *handles;
    int count, index;
    MPI_Request handle; /* at that index; NULL after a test that succeeded */
};

static struct miss *last_miss_in(const struct completion *completion)
{
    struct miss *misses = thread_memo(MEMO_MISSED_TESTS, ARRAYS_REMEMBERED * sizeof *misses);
    static THREAD_LOCAL unsigned oldest;
    for (struct miss *miss = misses; miss < misses + ARRAYS_REMEMBERED; miss++)
        if (miss->handles == completion->handles && miss->count == completion->count)
            return miss;
    struct miss *miss = &misses[oldest++ % ARRAYS_REMEMBERED];
    *miss = (struct miss){completion->handles, .count = completion->count};
    return miss;
}

/* Whether all requests from that index on are complete. */
static bool test_from(const struct completion *completion, int first, struct miss *miss)
{
    for (int index = first; index < completion->count; index++) {
        struct mpi_request *request = active_request(completion, index);
        if (request && !request->class->advance(request)) {
            *miss = (struct miss){completion->handles, completion->count, index,
                                  completion->handles[index]};
            poll_missed();
            return false;
        }
    }
    miss->handle = NULL;
    return true;
}

static bool test_all(struct entry *entry, struct completion *completion)
{
    model_inquire();
    if (is_selected_for() && (!require_requests(entry, completion) ||
                              select_from(entry, completion, 0, SELECTING_ALL) == SELECTION_MISSED))
        return false;
    struct miss *miss = last_miss_in(completion);
    if (miss->handle && miss->handle == completion->handles[miss->index] &&
        !test_from(completion, miss->index, miss))
        return false;
    return require_requests(entry, completion) && test_from(completion, 0, miss);
}

static void complete_all(struct entry *entry, void *arguments)
{
    struct completion *completion = arguments;
    if (completion->is_test ? !test_all(entry, completion) : !require_requests(entry, completion))
        return;
    for (int index = 0; !completion->is_test && index < completion->count; index++) {
        struct mpi_request *request = active_request(completion, index);
        if (request)
            request_wait(request, entry->call);
    }
    completion->is_met = true;
    for (int index = 0; index < completion->count; index++)
        finish_into_next(entry, completion, index);
}

/* The count if there is none. */
static int next_complete(struct entry *entry, struct completion *completion, int index)
{
    size_t chosen = is_selected_for() ? select_from(entry, completion, index, SELECTING_FURTHER)
                                      : SELECTION_LEFT_OPEN;
    if (chosen != SELECTION_LEFT_OPEN)
        return chosen == SELECTION_MISSED ? completion->count : (int)chosen;
    while (index < completion->count && !is_complete(completion, index))
        index++;
    return index;
}

static void complete_some(struct entry *entry, void *arguments)
{
    struct completion *completion = arguments;
    if (!require_requests(entry, completion))
        return;
    model_inquire();
    int first = await_first(entry, completion, 0);
    if (first == MPI_UNDEFINED) {
        completion->finished = MPI_UNDEFINED;
        return;
    }
    for (int index = first; index < completion->count;
         index = next_complete(entry, completion, index + 1)) {
        completion->indices[completion->finished] = index;
        finish_into_next(entry, completion, index);
    }
}

/* Each of the two results may be NULL, and is stored even if a request has failed. */
static int complete(struct entry *entry, routine_work *work, struct completion completion,
                    int *finished, int *flag)
{
    completion.pe = entry->pe;
    require_count(entry, completion.count);
    require_array(entry, completion.handles, completion.count, "requests");
    if (entry->error)
        return entry->error;
    perform_call(entry, -1, 0, work, &completion);
    if (completion.is_test && !completion.is_met && completion.finished <= 0 &&
        poll_is_asked_for()) {
        completion.wait = (struct wait){
            entry->call, .describe = work == complete_all ? describe_all : describe_any};
        poll_describe(&completion.wait);
    }
    if (finished)
        *finished = completion.finished;
    if (flag)
        *flag = completion.is_met;
    return completion.has_failures ? MPI_ERR_IN_STATUS : entry->error;
}

static struct completion waiting_for(int count, MPI_Request *handles, MPI_Status *statuses)
{
    return (struct completion){.count = count, .handles = handles, .statuses = statuses};
}

static struct completion testing(struct entry *entry, int count, MPI_Request *handles,
                                 MPI_Status *statuses, const int *flag)
{
    require_pointer(entry, flag, "flag");
    return (struct completion){
        .count = count, .handles = handles, .statuses = statuses, .is_test = true};
}

ROUTINE(MPI_Wait, MPI_Request *request, MPI_Status *status)
{
    return complete(ENTER(), complete_any, waiting_for(1, request, status), NULL, NULL);
}

ROUTINE(MPI_Test, MPI_Request *request, int *flag, MPI_Status *status)
{
    struct entry *entry = ENTER();
    return complete(entry, complete_any, testing(entry, 1, request, status, flag), NULL, flag);
}

ROUTINE(MPI_Waitany, int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    struct entry *entry = ENTER();
    require_pointer(entry, index, "index");
    return complete(entry, complete_any, waiting_for(count, requests, status), index, NULL);
}

ROUTINE(MPI_Testany, int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    struct entry *entry = ENTER();
    require_pointer(entry, index, "index");
    return complete(entry, complete_any, testing(entry, count, requests, status, flag), index,
                    flag);
}

ROUTINE(MPI_Waitall, int count, MPI_Request requests[], MPI_Status *statuses)
{
    return complete(ENTER(), complete_all, waiting_for(count, requests, statuses), NULL, NULL);
}

ROUTINE(MPI_Testall, int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    struct entry *entry = ENTER();
    return complete(entry, complete_all, testing(entry, count, requests, statuses, flag), NULL,
                    flag);
}

static int complete_some_of(struct entry *entry, struct completion completion, int *finished,
                            int *indices)
{
    require_pointer(entry, finished, "count of results");
    require_count(entry, completion.count);
    require_array(entry, indices, completion.count, "indices");
    completion.indices = indices;
    return complete(entry, complete_some, completion, finished, NULL);
}

ROUTINE(MPI_Waitsome, int incount, MPI_Request requests[], int *outcount, int indices[],
        MPI_Status *statuses)
{
    return complete_some_of(ENTER(), waiting_for(incount, requests, statuses), outcount, indices);
}

ROUTINE(MPI_Testsome, int incount, MPI_Request requests[], int *outcount, int indices[],
        MPI_Status *statuses)
{
    struct entry *entry = ENTER();
    return complete_some_of(entry, testing(entry, incount, requests, statuses, outcount), outcount,
                            indices);
}

static struct completion looking_at(struct entry *entry, int count, const MPI_Request *handles,
                                    MPI_Status *statuses, const int *flag)
{
    struct completion completion = testing(entry, count, (MPI_Request *)handles, statuses, flag);
    completion.keeps_requests = true;
    return completion;
}

ROUTINE(MPI_Request_get_status, MPI_Request request, int *flag, MPI_Status *status)
{
    struct entry *entry = ENTER();
    return complete(entry, complete_any, looking_at(entry, 1, &request, status, flag), NULL, flag);
}

ROUTINE(MPI_Request_get_status_any, int count, const MPI_Request requests[], int *index, int *flag,
        MPI_Status *status)
{
    struct entry *entry = ENTER();
    require_pointer(entry, index, "index");
    return complete(entry, complete_any, looking_at(entry, count, requests, status, flag), index,
                    flag);
}

ROUTINE(MPI_Request_get_status_all, int count, const MPI_Request requests[], int *flag,
        MPI_Status *statuses)
{
    struct entry *entry = ENTER();
    return complete(entry, complete_all, looking_at(entry, count, requests, statuses, flag), NULL,
                    flag);
}

ROUTINE(MPI_Request_get_status_some, int incount, const MPI_Request requests[], int *outcount,
        int indices[], MPI_Status *statuses)
{
    struct entry *entry = ENTER();
    return complete_some_of(entry, looking_at(entry, incount, requests, statuses, outcount),
                            outcount, indices);
}
