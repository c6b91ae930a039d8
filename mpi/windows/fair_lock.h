/* The lock on one rank's part of a window: shared or exclusive, and granted in the order of asking.
 *
 * Strict order would add deadlocks, for a holder may be waiting for a rank whose shared request is
 * queued behind an exclusive one. So when the holders do not leave in time, or nothing else can
 * run, shared requests may pass. That ends when the last of those holders has left; until then the
 * exclusive request could not have been granted anyway. The time allowed follows how long they
 * took, so that slow holders are in the end waited for. */
#pragma once

#include "core/waiting/wait.h"

#include <pthread.h>

struct comm;

struct fair_lock {
    _Atomic unsigned state;  /* how many share it, and two flags */
    _Atomic int last_locker; /* a rank, for reports */

    /* While any request is queued, the state changes only under the mutex. */
    pthread_mutex_t mutex;
    struct lock_request *queue;
    int shared_requests; /* in the queue */
    int ranks;
    uint64_t patience, deadline; /* before shared requests may pass */

    /* While they may. */
    bool *has_passed; /* by rank; otherwise NULL */
    unsigned overdue_holders;
    uint64_t passing_since;
};

struct lock_claim {
    struct call call;
    int rank; /* the claimant's; a rank has at most one claim on a lock */
    bool is_exclusive;
    /* For reports: whose lock it is. */
    int target;
    const struct comm *comm;
};

void fair_lock_open(struct fair_lock *lock, int ranks);
void fair_lock_close(struct fair_lock *lock);

void fair_lock_acquire(struct fair_lock *lock, const struct lock_claim *claim);
void fair_lock_release(struct fair_lock *lock, int rank, bool is_exclusive);
