/* Passive-target synchronization: locks and flushes. A lock is taken when it is asked for. */
#include "core/memory.h"
#include "core/waiting/wait.h"
#include "mpi/windows/lock_order.h"

#include <stdlib.h>
#include <uthash.h>

struct held_lock {
    struct lock lock;
    UT_hash_handle hh;
};

static void acquire(struct entry *entry, void *argument)
{
    const struct lock *lock = argument;
    const struct comm *comm = lock->window->comm;
    if (lock->is_assumed)
        return;
    fair_lock_acquire(
        &target_of(lock)->lock,
        &(struct lock_claim){entry->call, comm->rank, lock->is_exclusive, lock->rank, comm});
    if (job.is_observed)
        notice_acquisition(entry->call, lock);
}

static void let_go(const struct lock *lock)
{
    fair_lock_release(&target_of(lock)->lock, lock->window->comm->rank, lock->is_exclusive);
}

/* Programs poll by locking and unlocking. In a crowd, others get their turn while it is free. */
static void release(struct entry *entry, void *argument)
{
    const struct lock *lock = argument;
    if (lock->is_assumed) {
        atomic_thread_fence(memory_order_seq_cst);
    } else {
        if (job.is_observed)
            notice_release(entry->call, lock);
        let_go(lock);
    }
    poll_missed();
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
        window_leave_fence(window);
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
        reject(entry, MPI_ERR_LOCKTYPE, "the lock type is %d", lock_type);
    if (!require_assertion(entry, assert, MPI_MODE_NOCHECK) || !has_target(entry, rank) ||
        !begin_epoch(entry, window, rank))
        return entry->error;
    struct held_lock *held = allocate(1, sizeof *held);
    held->lock = (struct lock){window, rank, lock_type == MPI_LOCK_EXCLUSIVE, assert};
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
    struct lock lock = {0};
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

static void acquire_all(struct entry *entry, void *argument)
{
    struct window *window = argument;
    for (int rank = 0; window->all_locked == ALL_LOCKED && rank < window->comm->size; rank++)
        acquire(entry, &(struct lock){.window = window, .rank = rank});
    atomic_thread_fence(memory_order_seq_cst);
}

static void release_all(struct entry *entry, void *argument)
{
    struct window *window = argument;
    if (window->all_locked == ALL_LOCKED && job.is_observed)
        notice_release_of_all(entry->call, window);
    for (int rank = 0; window->all_locked == ALL_LOCKED && rank < window->comm->size; rank++)
        let_go(&(struct lock){.window = window, .rank = rank});
    atomic_thread_fence(memory_order_seq_cst);
    window->all_locked = NOT_ALL_LOCKED;
    poll_missed();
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

static int flush_where_locked(struct entry *entry, struct window *window, int rank)
{
    if (window && !window_is_locked(window, rank))
        reject(entry, MPI_ERR_RMA_SYNC, "a flush needs a lock on its target");
    return perform_call(entry, -1, 0, order_memory, NULL);
}

static int flush(struct entry *entry, int rank, MPI_Win handle)
{
    struct window *window = window_of(entry, handle);
    return has_target(entry, rank) ? flush_where_locked(entry, window, rank) : entry->error;
}

ROUTINE(MPI_Win_flush, int rank, MPI_Win win)
{
    return flush(ENTER(), rank, win);
}

ROUTINE(MPI_Win_flush_local, int rank, MPI_Win win)
{
    return flush(ENTER(), rank, win);
}

ROUTINE(MPI_Win_flush_all, MPI_Win win)
{
    struct entry *entry = ENTER();
    return flush_where_locked(entry, window_of(entry, win), MPI_ANY_SOURCE);
}

ROUTINE(MPI_Win_flush_local_all, MPI_Win win)
{
    struct entry *entry = ENTER();
    return flush_where_locked(entry, window_of(entry, win), MPI_ANY_SOURCE);
}

ROUTINE(MPI_Win_sync, MPI_Win win)
{
    struct entry *entry = ENTER();
    window_of(entry, win);
    poll_missed();
    if (job.is_observed && !entry->error)
        perform_observed(entry, &(struct op){.kind = OP_WINDOW_SYNC, .peer = -1}, order_memory,
                         NULL);
    else
        order_memory(entry, NULL);
    return entry->error;
}
