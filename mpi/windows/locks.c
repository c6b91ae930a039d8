/* Passive-target synchronization: locks and flushes. A lock is taken when it is asked for. */
#include "core/memory.h"
#include "core/waiting/wait.h"
#include "mpi/rules.h"
#include "mpi/windows/epoch_rules.h"
#include "mpi/windows/window.h"

#include <stdlib.h>
#include <uthash.h>

struct window_lock {
    struct window *window;
    int rank; /* MPI_ANY_SOURCE for all */
    bool is_exclusive;
    bool is_assumed; /* MPI_MODE_NOCHECK: the program has made sure that nothing conflicts */
};

struct held_lock {
    struct window_lock lock;
    UT_hash_handle hh;
};

static struct fair_lock *lock_on(const struct window *window, int rank)
{
    return &window->memory->targets[rank].lock;
}

static int peer_of(const struct window *window, int rank)
{
    return rank == MPI_ANY_SOURCE ? -1 : window->comm->group->pes[rank];
}

static void take_one(struct entry *entry, void *argument)
{
    const struct window_lock *lock = argument;
    const struct comm *comm = lock->window->comm;
    fair_lock_acquire(
        lock_on(lock->window, lock->rank),
        &(struct lock_claim){entry->call, comm->rank, lock->is_exclusive, lock->rank, comm});
}

static void let_go_of_one(struct entry *entry, void *argument)
{
    (void)entry;
    const struct window_lock *lock = argument;
    fair_lock_release(lock_on(lock->window, lock->rank), lock->window->comm->rank,
                      lock->is_exclusive);
}

static COLD void observe_lock(struct entry *entry, enum op_kind kind, routine_work *work,
                              struct window_lock *lock)
{
    struct op op = {.kind = kind,
                    .peer = peer_of(lock->window, lock->rank),
                    .lock = {.set = (char *)lock->window->memory,
                             .members = lock->window->comm->group,
                             .set_name = lock->window->memory->name,
                             .is_shared = !lock->is_exclusive,
                             .is_taken = true}};
    if (op.peer >= 0)
        op.lock.word = (char *)lock_on(lock->window, lock->rank);
    perform_observed(entry, &op, work, lock);
}

static ALWAYS_INLINE void acquire_with(struct entry *entry, routine_work *work,
                                       struct window_lock *lock)
{
    if (lock->is_assumed)
        return;
    if (UNLIKELY(job.is_observed))
        observe_lock(entry, OP_LOCK, work, lock);
    else
        work(entry, lock);
}

/* Programs poll by locking and unlocking. With more PEs than cores, others run while it is free. */
static ALWAYS_INLINE void release_with(struct entry *entry, routine_work *work,
                                       struct window_lock *lock)
{
    if (UNLIKELY(job.is_observed))
        observe_completion(entry, &lock->window->comm->queue, peer_of(lock->window, lock->rank),
                           false);
    if (lock->is_assumed)
        atomic_thread_fence(memory_order_seq_cst);
    else if (UNLIKELY(job.is_observed))
        observe_lock(entry, OP_UNLOCK, work, lock);
    else
        work(entry, lock);
    poll_missed();
}

static void acquire(struct entry *entry, void *lock)
{
    acquire_with(entry, take_one, lock);
}

static void release(struct entry *entry, void *lock)
{
    release_with(entry, let_go_of_one, lock);
}

static struct held_lock *find_held(const struct window *window, int rank)
{
    struct held_lock *held;
    HASH_FIND_INT(window->locks, &rank, held);
    return held;
}

bool window_is_locked(struct window *window, int rank)
{
    if (window->all_locked)
        return true;
    pthread_mutex_lock(&window->mutex);
    bool is_locked = rank == MPI_ANY_SOURCE ? window->locks : find_held(window, rank);
    pthread_mutex_unlock(&window->mutex);
    return is_locked;
}

static void forget(struct window *window, struct held_lock *held)
{
    HASH_DEL(window->locks, held);
    free(held);
}

void window_forget_locks(struct window *window)
{
    while (window->locks)
        forget(window, window->locks);
}

static bool begin_epoch(struct entry *entry, struct window *window, int rank)
{
    if (window_is_locked(window, rank) || window->started.is_open)
        reject(entry, MPI_ERR_RMA_SYNC, "this rank has an epoch open on the target already");
    else
        window_leave_fence(entry, window);
    return !entry->error;
}

/* False for MPI_PROC_NULL too. */
static bool has_target(struct entry *entry, int rank)
{
    return rank != MPI_PROC_NULL && require_rank(entry, entry->comm, "target", rank);
}

ROUTINE(MPI_Win_lock, int lock_type, int rank, int assert, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        reject(entry, MPI_ERR_LOCKTYPE, "the lock type is %d",
               to_program(CONSTANT_LOCK_TYPE, lock_type));
    if (!require_assertion(entry, assert, MPI_MODE_NOCHECK) || !has_target(entry, rank) ||
        !begin_epoch(entry, window, rank))
        return entry->error;
    struct held_lock *held = allocate(1, sizeof *held);
    held->lock = (struct window_lock){window, rank, lock_type == MPI_LOCK_EXCLUSIVE, assert};
    pthread_mutex_lock(&window->mutex);
    HASH_ADD_INT(window->locks, lock.rank, held);
    pthread_mutex_unlock(&window->mutex);
    return perform_call(entry, window->comm->group->pes[rank], 0, acquire, &held->lock);
}

ROUTINE(MPI_Win_unlock, int rank, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (!has_target(entry, rank))
        return entry->error;
    struct window_lock lock = {0};
    pthread_mutex_lock(&window->mutex);
    struct held_lock *held = find_held(window, rank);
    if (held) {
        lock = held->lock;
        forget(window, held);
    }
    pthread_mutex_unlock(&window->mutex);
    if (!lock.window)
        return reject(entry, MPI_ERR_RMA_SYNC, "rank %d has not been locked with MPI_Win_lock",
                      rank);
    return perform_call(entry, window->comm->group->pes[rank], 0, release, &lock);
}

static ALWAYS_INLINE void for_each_rank(struct entry *entry, routine_work *work,
                                        const struct window_lock *all)
{
    for (int rank = 0; rank < all->window->comm->size; rank++)
        work(entry, &(struct window_lock){.window = all->window, .rank = rank});
}

static void take_each(struct entry *entry, void *all)
{
    for_each_rank(entry, take_one, all);
}

static void let_go_of_each(struct entry *entry, void *all)
{
    for_each_rank(entry, let_go_of_one, all);
    atomic_thread_fence(memory_order_seq_cst);
}

static struct window_lock lock_on_all(struct window *window)
{
    return (struct window_lock){window, MPI_ANY_SOURCE, false, window->all_locked != ALL_LOCKED};
}

static void acquire_all(struct entry *entry, void *window)
{
    struct window_lock all = lock_on_all(window);
    acquire_with(entry, take_each, &all);
    atomic_thread_fence(memory_order_seq_cst);
}

static void release_all(struct entry *entry, void *argument)
{
    struct window *window = argument;
    struct window_lock all = lock_on_all(window);
    release_with(entry, let_go_of_each, &all);
    window->all_locked = NOT_ALL_LOCKED;
}

ROUTINE(MPI_Win_lock_all, int assert, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (require_assertion(entry, assert, MPI_MODE_NOCHECK) &&
        begin_epoch(entry, window, MPI_ANY_SOURCE))
        window->all_locked = assert ? ALL_ASSUMED_LOCKED : ALL_LOCKED;
    return perform_call(entry, -1, 0, acquire_all, window);
}

ROUTINE(MPI_Win_unlock_all, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (window && !window->all_locked)
        reject(entry, MPI_ERR_RMA_SYNC, "the window has not been locked with MPI_Win_lock_all");
    return perform_call(entry, -1, 0, release_all, window);
}

static void order_memory(struct entry *entry, void *unused)
{
    (void)entry;
    (void)unused;
    atomic_thread_fence(memory_order_seq_cst);
}

enum flush_reach { AT_TARGETS, LOCALLY };

static ALWAYS_INLINE int flush_where_locked(struct entry *entry, struct window *window, int rank,
                                            enum flush_reach reach)
{
    if (window && !window_is_locked(window, rank))
        reject(entry, MPI_ERR_RMA_SYNC, "a flush needs a lock on its target");
    if (!window || entry->error)
        return entry->error;
    before_synchronizing();
    if (UNLIKELY(job.is_observed))
        observe_completion(entry, &window->comm->queue, peer_of(window, rank), reach == LOCALLY);
    order_memory(entry, NULL);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int flush(struct entry *entry, int rank, MPI_Win handle,
                               enum flush_reach reach)
{
    struct window *window = window_of(entry, handle);
    return has_target(entry, rank) ? flush_where_locked(entry, window, rank, reach) : entry->error;
}

ROUTINE(MPI_Win_flush, int rank, MPI_Win win)
{
    return flush(ENTER(), rank, win, AT_TARGETS);
}

ROUTINE(MPI_Win_flush_local, int rank, MPI_Win win)
{
    return flush(ENTER(), rank, win, LOCALLY);
}

ROUTINE(MPI_Win_flush_all, MPI_Win win)
{
    struct entry *entry = ENTER();
    return flush_where_locked(entry, window_of(entry, win), MPI_ANY_SOURCE, AT_TARGETS);
}

ROUTINE(MPI_Win_flush_local_all, MPI_Win win)
{
    struct entry *entry = ENTER();
    return flush_where_locked(entry, window_of(entry, win), MPI_ANY_SOURCE, LOCALLY);
}

ROUTINE(MPI_Win_sync, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct window *window = window_of(entry, win);
    if (epochs_are_audited() && window)
        audit_sync(entry, window);
    poll_missed();
    if (job.is_observed && !entry->error)
        perform_observed(entry, &(struct op){.kind = OP_MEMORY_SYNC, .peer = -1}, order_memory,
                         NULL);
    else
        order_memory(entry, NULL);
    return entry->error;
}
