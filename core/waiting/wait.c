#include "core/waiting/wait.h"

#include "core/job/ending.h"
#include "core/job/observer.h"
#include "core/status.h"
#include "core/system/os.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

enum {
    SPINS = 256,
    /* With a core for each thread, waking up costs more than staying awake this long. */
    AWAKE_NANOSECONDS = 500000,
    /* When oversubscribed, a yield runs all the core's other threads, so fuller cores get fewer
       yields. */
    MOST_YIELDS = 24,
    FEWEST_YIELDS = 6,
    THREADS_PER_YIELD_FEWER = 16,
    /* A sleep has a timeout if the end of its wait may ring no bell. */
    FIRST_TIMEOUT_NANOSECONDS = 1000000,
    FIRST_TIMEOUT_NANOSECONDS_PER_PE = 16000,
    /* Timeouts grow to this for each PE, so that all sleepers together take next to no CPU. */
    TIMEOUT_NANOSECONDS_PER_PE = 250000,
    LEAST_LONG_TIMEOUT_NANOSECONDS = 20000000,
};

static bool spin(const struct wait *wait)
{
    for (int turn = 0; turn < SPINS; turn++) {
        if (wait->is_over(wait))
            return true;
        os_spin_pause();
    }
    return false;
}

/* Yields now and then all the same: other jobs may want the core. */
static bool stay_awake_alone(const struct wait *wait)
{
    if (spin(wait))
        return true;
    for (uint64_t limit = os_nanoseconds() + AWAKE_NANOSECONDS;
         os_nanoseconds() < limit && yield_if_cheap();)
        if (spin(wait))
            return true;
    return false;
}

static ALWAYS_INLINE bool stay_awake_oversubscribed(const struct wait *wait)
{
    int turns = MOST_YIELDS - job.npes / job.cores / THREADS_PER_YIELD_FEWER;
    for (turns = MAX(turns, FEWEST_YIELDS); turns && yield_if_cheap(); turns--)
        if (wait->is_over(wait))
            return true;
    return false;
}

void wait_publish(const struct wait *wait)
{
    struct thread *thread = this_thread;
    pthread_mutex_lock(&thread->sleep_lock);
    thread->sleeping_in = wait;
    thread->sleeps += wait != NULL;
    pthread_mutex_unlock(&thread->sleep_lock);
}

void wait_wake_all(void)
{
    pthread_mutex_lock(&job.threads_lock);
    struct thread *thread;
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        if (thread->sleeping_in)
            bell_wake(thread->sleeping_in->bell);
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&job.threads_lock);
}

static uint64_t first_timeout(void)
{
    return FIRST_TIMEOUT_NANOSECONDS + (uint64_t)job.npes * FIRST_TIMEOUT_NANOSECONDS_PER_PE;
}

static uint64_t longer_timeout(uint64_t timeout)
{
    return MIN(2 * timeout,
               LEAST_LONG_TIMEOUT_NANOSECONDS + (uint64_t)job.npes * TIMEOUT_NANOSECONDS_PER_PE);
}

static COLD _Noreturn void refuse_in_child(const struct wait *wait)
{
    dprintf(STDERR_FILENO,
            "shmemu: a child that PE %d has forked waits in %s, but a child cannot communicate\n"
            "  help: make the call in the PE itself or in one of its threads\n",
            this_pe->number, wait->call.routine ? wait->call.routine : "the library");
    _exit(STATUS_REFUSED);
}

/* The sleeper's half of the protocol in bell.h. */
static void sleep_until_over(const struct wait *wait)
{
    if (job.is_forked_copy)
        refuse_in_child(wait);
    struct bell *bell = wait->bell;
    uint32_t announced_at = bell->rings - 1; /* each ring lowers has_sleepers again */
    balance_note_sleep();
    wait_publish(wait);
    for (uint64_t timeout = first_timeout();; timeout = longer_timeout(timeout)) {
        uint32_t rings = bell->rings;
        if (rings != announced_at) {
            announced_at = rings;
            atomic_store(&bell->has_sleepers, 1);
            if (wait->ringing == RUNG_LIGHTLY)
                os_barrier_everywhere();
            atomic_thread_fence(memory_order_seq_cst);
        }
        if (wait->is_over(wait) || job.is_over)
            break;
        os_sleep_on(&bell->rings, rings, wait->ringing == RUNG_SURELY ? OS_FOREVER : timeout);
    }
    wait_publish(NULL);
    thread_stop_if_job_is_over();
}

static ALWAYS_INLINE void block(const struct wait *wait)
{
    if (!(is_oversubscribed() ? stay_awake_oversubscribed(wait) : stay_awake_alone(wait)))
        sleep_until_over(wait);
}

static void perform_block(struct op *op)
{
    block(op->wait);
}

static COLD void block_observed(const struct wait *wait)
{
    observe(&(struct op){
        .kind = OP_BLOCK, .call = wait->call, .peer = -1, .perform = perform_block, .wait = wait});
}

void wait_until_over(const struct wait *wait)
{
    if (wait->is_over(wait))
        return;
    before_synchronizing();
    if (UNLIKELY(job.is_observed))
        block_observed(wait);
    else
        block(wait);
}
