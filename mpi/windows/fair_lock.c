#include "mpi/windows/fair_lock.h"

#include "core/memory.h"
#include "core/waiting/deadline.h"
#include "mpi/communicators/comm.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum { HAS_QUEUE = 1 << 30, EXCLUSIVE = 1 << 29, SHARERS = EXCLUSIVE - 1 };

/* In nanoseconds. */
enum { FIRST_PATIENCE = 250000000, LEAST_PATIENCE = 1000000, PATIENCE_GROWTH = 4 };

struct lock_request {
    struct wait wait;
    struct fair_lock *lock;
    const struct lock_claim *claim;
    _Atomic bool has_news; /* it is granted, or as the first in line it has a new deadline */
    bool is_granted;
    struct lock_request *prev, *next;
};

void fair_lock_open(struct fair_lock *lock, int ranks)
{
    lock->mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    lock->ranks = ranks;
    lock->patience = FIRST_PATIENCE;
    lock->deadline = NO_DEADLINE;
}

void fair_lock_close(struct fair_lock *lock)
{
    free(lock->has_passed);
}

static unsigned weight(bool is_exclusive)
{
    return is_exclusive ? EXCLUSIVE : 1;
}

static bool admits(unsigned state, bool is_exclusive)
{
    return !(state & (is_exclusive ? EXCLUSIVE | SHARERS : EXCLUSIVE));
}

static void notify(struct lock_request *request)
{
    request->has_news = true;
    bell_ring_lightly(request->wait.bell);
}

static void grant(struct fair_lock *lock, struct lock_request *request)
{
    const struct lock_claim *claim = request->claim;
    DL_DELETE(lock->queue, request);
    lock->state += weight(claim->is_exclusive);
    lock->last_locker = claim->rank;
    if (claim->is_exclusive) {
        lock->deadline = NO_DEADLINE;
        lock->patience = MIN(lock->patience, FIRST_PATIENCE);
    } else {
        lock->shared_requests--;
    }
    request->is_granted = true;
    notify(request);
}

/* From the back, where a new request is. */
static void let_shared_pass(struct fair_lock *lock)
{
    for (struct lock_request *request = lock->queue->prev, *before; lock->shared_requests;
         request = before) {
        before = request->prev;
        if (!request->claim->is_exclusive) {
            lock->has_passed[request->claim->rank] = true;
            grant(lock, request);
        }
    }
}

/* After every change: grants what it can, and sees that no shared request waits without a limit
 * for a lock that is only shared. */
static void serve(struct fair_lock *lock)
{
    while (lock->queue && admits(lock->state, lock->queue->claim->is_exclusive))
        grant(lock, lock->queue);
    if (!lock->queue) {
        lock->state &= ~(unsigned)HAS_QUEUE;
    } else if (lock->has_passed) {
        let_shared_pass(lock);
    } else if (lock->shared_requests && lock->state & SHARERS && lock->deadline == NO_DEADLINE) {
        lock->deadline = wait_clock() + lock->patience;
        notify(lock->queue);
    }
}

static void begin_passing(struct fair_lock *lock)
{
    lock->has_passed = allocate((size_t)lock->ranks, sizeof *lock->has_passed);
    lock->overdue_holders = lock->state & SHARERS;
    lock->passing_since = wait_clock();
    lock->deadline = NO_DEADLINE;
    serve(lock);
}

/* Holders that left at once were waiting for those who passed. Others were only slow. */
static void end_passing(struct fair_lock *lock)
{
    uint64_t now = wait_clock(), overdue = now - MIN(now, lock->passing_since);
    uint64_t most = MAX(PATIENCE_GROWTH * lock->patience, FIRST_PATIENCE);
    lock->patience = MIN(LEAST_PATIENCE + 2 * overdue, most);
    free(lock->has_passed);
    lock->has_passed = NULL;
}

static bool has_news(const struct wait *wait)
{
    return CONTAINER_OF(wait, struct lock_request, wait)->has_news;
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct lock_request *request = CONTAINER_OF(wait, struct lock_request, wait);
    unsigned state = request->lock->state, sharers = state & SHARERS;
    fprintf(out, "for the lock on rank %d of %s, which ", request->claim->target,
            comm_label(request->claim->comm));
    if (state & EXCLUSIVE)
        fprintf(out, "rank %d holds exclusively", request->lock->last_locker);
    else
        fprintf(out, "%u %s in shared mode%s", sharers, sharers == 1 ? "rank holds" : "ranks hold",
                request->claim->is_exclusive ? "" : ", behind an exclusive request");
}

static NOINLINE void queue_up(struct fair_lock *lock, const struct lock_claim *claim)
{
    struct lock_request request = {
        .wait = {claim->call, has_news, describe, &this_pe->bell, RUNG_SURELY},
        .lock = lock,
        .claim = claim};
    pthread_mutex_lock(&lock->mutex);
    lock->state |= HAS_QUEUE;
    DL_APPEND(lock->queue, &request);
    lock->shared_requests += !claim->is_exclusive;
    serve(lock);
    while (!request.is_granted) {
        uint64_t deadline = lock->queue == &request ? lock->deadline : NO_DEADLINE;
        request.has_news = false;
        pthread_mutex_unlock(&lock->mutex);
        wait_until_deadline(&request.wait, deadline);
        pthread_mutex_lock(&lock->mutex);
        if (lock->queue == &request && wait_clock() >= lock->deadline)
            begin_passing(lock);
    }
    pthread_mutex_unlock(&lock->mutex);
}

void fair_lock_acquire(struct fair_lock *lock, const struct lock_claim *claim)
{
    unsigned state = lock->state;
    while (!(state & HAS_QUEUE) && admits(state, claim->is_exclusive))
        if (atomic_compare_exchange_weak(&lock->state, &state,
                                         state + weight(claim->is_exclusive))) {
            atomic_store_explicit(&lock->last_locker, claim->rank, memory_order_relaxed);
            return;
        }
    queue_up(lock, claim);
}

void fair_lock_release(struct fair_lock *lock, int rank, bool is_exclusive)
{
    unsigned state = lock->state;
    while (!(state & HAS_QUEUE))
        if (atomic_compare_exchange_weak(&lock->state, &state, state - weight(is_exclusive)))
            return;
    pthread_mutex_lock(&lock->mutex);
    lock->state -= weight(is_exclusive);
    if (lock->has_passed && !lock->has_passed[rank] && --lock->overdue_holders == 0)
        end_passing(lock);
    serve(lock);
    pthread_mutex_unlock(&lock->mutex);
}
