/* Active-target synchronization: fences, and post, start, complete and wait. The last four are
 * empty messages on the window's communicator. */
#include "core/job/model.h"
#include "core/memory.h"
#include "mpi/collectives/collective.h"
#include "mpi/communicators/group.h"
#include "mpi/messages/p2p.h"
#include "mpi/rules.h"
#include "mpi/windows/epoch_rules.h"
#include "mpi/windows/window.h"

#include <stdlib.h>

enum { TAG_POSTED, TAG_COMPLETED };

bool require_assertion(struct entry *entry, int assertion, int allowed)
{
    if (assertion & ~allowed)
        reject(entry, MPI_ERR_ASSERT,
               "the assertion %d is not made of this routine's MPI_MODE flags",
               to_program(CONSTANT_ASSERTION, assertion));
    return !entry->error;
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

bool window_may_access(struct window *window, int rank)
{
    const struct rank_list *started = &window->started;
    if (started->is_open)
        return bsearch(&rank, started->ranks, (size_t)started->count, sizeof rank, ascending);
    return window->is_fenced || window_is_locked(window, rank);
}

void window_leave_fence(const struct entry *entry, struct window *window)
{
    if (other_epochs_end_a_fence() && atomic_exchange(&window->is_fenced, false))
        window->has_left_fence = true;
    if (epochs_are_audited())
        audit_end_of_fences(entry->call, window);
}

ROUTINE(MPI_Win_fence, int assert, MPI_Win win)
{
    static const struct mpi_collective fence = {{.name = "fence"}, .flow = FLOW_ALL_TO_ALL};
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (!require_assertion(entry, assert,
                           MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                               MPI_MODE_NOSUCCEED | MPI_MODE_NOCHECK))
        return entry->error;
    if (window_is_locked(window, MPI_ANY_SOURCE) || window->started.is_open)
        return reject(entry, MPI_ERR_RMA_SYNC, "another kind of epoch is open on the window");
    window->has_left_fence = false;
    window->is_fenced = !(assert &MPI_MODE_NOSUCCEED);
    if (epochs_are_audited())
        audit_fence_entry(entry, window, assert);
    complete_and_meet(entry, window->comm, &fence);
    if (epochs_are_audited())
        audit_fence_exit(window);
    return entry->error;
}

static void open_epoch(struct entry *entry, const struct window *window, struct rank_list *list,
                       MPI_Group handle)
{
    const struct member_set *members = subgroup_of(entry, handle, window->comm);
    if (list->is_open)
        reject(entry, MPI_ERR_RMA_SYNC, "the epoch from the last %s is still open",
               entry->call.routine);
    if (entry->error)
        return;
    *list = (struct rank_list){true, members->size,
                               reallocate(list->ranks, (size_t)members->size, sizeof(int))};
    for (int index = 0; index < members->size; index++)
        list->ranks[index] = rank_among(comm_members(window->comm), members->pes[index]);
    qsort(list->ranks, (size_t)list->count, sizeof(int), ascending);
}

static void tell_each(struct entry *entry, const struct rank_list *list, int tag)
{
    for (int index = 0; index < list->count; index++)
        send_internally(entry, entry->comm, list->ranks[index], tag, NULL, 0);
}

static void hear_from_each(struct entry *entry, const struct rank_list *list, int tag)
{
    for (int index = 0; index < list->count; index++)
        receive_internally(entry, entry->comm, list->ranks[index], tag, NULL, 0);
}

static void post(struct entry *entry, void *list)
{
    tell_each(entry, list, TAG_POSTED);
}

void window_await_post(struct entry *entry, const struct window *window, int rank)
{
    if (window->started.is_open)
        probe_internally(entry, window->comm, rank, TAG_POSTED, true);
}

static void start(struct entry *entry, void *argument)
{
    struct window *window = argument;
    window_leave_fence(entry, window);
    for (int index = 0; start_waits_for_posts() && index < window->started.count; index++)
        window_await_post(entry, window, window->started.ranks[index]);
}

/* The accesses are complete here, but at a target only once it has the message that follows them.
 */
static COLD void observe_end_of_accesses(struct entry *entry)
{
    const struct completion_queue *queue = &entry->comm->queue;
    observe_completion(entry, queue, -1, true);
    perform_observed(entry, &(struct op){.kind = OP_FENCE, .peer = -1, .queue = queue}, NULL, NULL);
}

static void complete(struct entry *entry, void *list)
{
    if (UNLIKELY(job.is_observed))
        observe_end_of_accesses(entry);
    hear_from_each(entry, list, TAG_POSTED);
    tell_each(entry, list, TAG_COMPLETED);
    ((struct rank_list *)list)->is_open = false;
}

static void await_completions(struct entry *entry, void *list)
{
    hear_from_each(entry, list, TAG_COMPLETED);
    ((struct rank_list *)list)->is_open = false;
}

static void test_completions(struct entry *entry, void *argument)
{
    struct rank_list *list = argument;
    model_inquire();
    for (int index = 0; index < list->count; index++)
        if (!probe_internally(entry, entry->comm, list->ranks[index], TAG_COMPLETED, false))
            return;
    await_completions(entry, list);
}

ROUTINE(MPI_Win_post, MPI_Group group, int assert, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (!require_assertion(entry, assert, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT))
        return entry->error;
    open_epoch(entry, window, &window->posted, group);
    if (epochs_are_audited() && !entry->error)
        audit_post(entry, window, assert);
    return perform_call(entry, -1, 0, post, &window->posted);
}

ROUTINE(MPI_Win_start, MPI_Group group, int assert, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (!require_assertion(entry, assert, MPI_MODE_NOCHECK))
        return entry->error;
    if (window_is_locked(window, MPI_ANY_SOURCE))
        return reject(entry, MPI_ERR_RMA_SYNC, "this rank holds a lock on the window");
    open_epoch(entry, window, &window->started, group);
    if (!perform_call(entry, -1, 0, start, window) && epochs_are_audited())
        audit_start(entry, window, assert);
    return entry->error;
}

static int close_epoch(struct entry *entry, struct rank_list *list, const char *opener,
                       routine_work *work)
{
    if (list && !list->is_open)
        reject(entry, MPI_ERR_RMA_SYNC, "no epoch has been opened with %s", opener);
    return perform_call(entry, -1, 0, work, list);
}

ROUTINE(MPI_Win_complete, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    return close_epoch(entry, window ? &window->started : NULL, "MPI_Win_start", complete);
}

ROUTINE(MPI_Win_wait, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    return close_epoch(entry, window ? &window->posted : NULL, "MPI_Win_post", await_completions);
}

ROUTINE(MPI_Win_test, MPI_Win win, int *flag)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (!require_pointer(entry, flag, "flag"))
        return entry->error;
    close_epoch(entry, &window->posted, "MPI_Win_post", test_completions);
    return give_int(entry, flag, !window->posted.is_open);
}
