#include "core/waiting/wait.h"
#include "tests/shmem/jobs.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

PE_TEST(a_lock_excludes_and_ends_as_zero)
{
    long *lock = shmem_calloc(2, sizeof *lock), *count = lock + 1;
    for (int turn = 0; turn < 200; turn++) {
        if (turn % 2)
            shmem_set_lock(lock);
        else
            while (shmem_test_lock(lock))
                ;
        shmem_long_p(count, shmem_long_g(count, npes - 1) + 1, npes - 1);
        shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    EXPECT(*lock == 0 && shmem_long_g(count, npes - 1) == 200L * npes);
}

static bool sleeps_on_lock(int pe)
{
    bool sleeps = false;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        const struct wait *wait = thread->sleeping_in;
        sleeps = sleeps || (thread->pe->number == pe && wait && strstr(wait->call.routine, "lock"));
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&job.threads_lock);
    return sleeps;
}

/* PE 0 holds the lock while it lets the others queue up, highest first. */
static void queue_up(int me, int npes)
{
    long *lock = shmem_calloc(3, sizeof *lock), *go = lock + 1, *served = lock + 2;
    if (me)
        shmem_long_wait_until(go, SHMEM_CMP_NE, 0);
    shmem_set_lock(lock);
    for (int pe = npes - 1; me == 0 && pe > 0; pe--)
        for (shmem_long_atomic_set(go, 1, pe); !sleeps_on_lock(pe);)
            sched_yield();
    EXPECT(shmem_long_atomic_fetch_inc(served, 0) == (npes - me) % npes);
    shmem_clear_lock(lock);
}

TEST(waiters_are_served_in_the_order_they_came)
{
    assert_clean(run_shmem(6, queue_up));
}

MISTAKE(taking_a_lock_twice_is_refused, "lock-misuse", "already holds")
{
    long *lock = shmem_calloc(1, sizeof *lock);
    shmem_set_lock(lock);
    shmem_set_lock(lock);
}

MISTAKE(clearing_a_free_lock_is_refused, "lock-misuse", "is not held")
{
    shmem_clear_lock(shmem_calloc(1, sizeof(long)));
}

MISTAKE(clearing_anothers_lock_is_refused, "lock-misuse", "another PE holds")
{
    long *lock = shmem_calloc(1, sizeof *lock);
    if (me == 0)
        shmem_set_lock(lock);
    shmem_barrier_all();
    if (me == 1)
        shmem_clear_lock(lock);
}

MISTAKE(a_lock_must_start_as_zero, "lock-misuse", "does not hold a lock")
{
    long *lock = shmem_malloc(sizeof *lock);
    *lock = 1;
    shmem_barrier_all();
    shmem_set_lock(lock);
}

MISTAKE(a_lock_never_cleared_names_its_holder, "deadlock", "which PE 2 holds")
{
    long *lock = shmem_calloc(1, sizeof *lock);
    if (me == 2)
        shmem_set_lock(lock);
    shmem_barrier_all();
    if (me != 2)
        shmem_set_lock(lock);
}

PE_TEST(a_test_succeeds_in_the_end_though_others_always_queue)
{
    long *lock = shmem_calloc(3, sizeof *lock), *turns = lock + 1, *successes = lock + 2;
    long own_turns = 0;
    while (me == 0 && shmem_atomic_fetch(turns, 0) < 10L * (npes - 1))
        continue;
    for (bool is_done = false; !is_done; own_turns++) {
        if (me == 0)
            while (shmem_test_lock(lock))
                continue;
        else
            shmem_set_lock(lock);
        long before = shmem_atomic_fetch(turns, 0);
        sched_yield();
        shmem_atomic_set(turns, before + 1, 0);
        if (me == 0)
            shmem_atomic_inc(successes, 0);
        is_done = shmem_atomic_fetch(successes, 0) == 5;
        shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    shmem_atomic_add(turns, -own_turns, 0);
    shmem_barrier_all();
    EXPECT(*turns == 0 && *lock == 0);
}

PE_TEST(success_with_another_lock_does_not_set_a_test_back)
{
    long *busy = shmem_calloc(3, sizeof *busy), *idle = busy + 1, *is_done = busy + 2;
    if (me == 0) {
        while (npes > 1 && !shmem_atomic_fetch(busy, 0))
            sched_yield();
        while (shmem_test_lock(busy)) {
            EXPECT(shmem_test_lock(idle) == 0);
            shmem_clear_lock(idle);
        }
        shmem_atomic_set(is_done, 1, 0);
        shmem_clear_lock(busy);
    }
    while (!shmem_atomic_fetch(is_done, 0)) {
        shmem_set_lock(busy);
        usleep(200);
        shmem_clear_lock(busy);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_lock_excludes_and_ends_as_zero),
        CASE(waiters_are_served_in_the_order_they_came),
        CASE(taking_a_lock_twice_is_refused),
        CASE(clearing_a_free_lock_is_refused),
        CASE(clearing_anothers_lock_is_refused),
        CASE(a_lock_must_start_as_zero),
        CASE(a_lock_never_cleared_names_its_holder),
        CASE(a_test_succeeds_in_the_end_though_others_always_queue),
        CASE(success_with_another_lock_does_not_set_a_test_back),
    };
    return RUN_CASES(cases);
}
