#include "core/wait.h"

#include "core/observer.h"
#include "core/os.h"

#include <sched.h>
#include <sys/param.h>

enum {
    SPINS = 256,
    /* With a core for each thread, waking up costs more than staying awake this long. */
    AWAKE_NANOSECONDS = 500000,
    /* In a crowd, each yield lets every other thread of the core run. */
    CROWDED_YIELDS = 24,
    /* A yield that takes longer than the job's own waiters can account for has lost a time slice.
     */
    SLOW_YIELD_NANOSECONDS = 700000,
    YIELD_NANOSECONDS_PER_PE = 10000,
    /* Yields are then avoided for so many times as long. */
    SHUNNING_FACTOR = 8,
    LONGEST_SHUNNING_NANOSECONDS = 100000000,
    USAGE_PERIOD_NANOSECONDS = 20000000,
    FIRST_NAP_NANOSECONDS = 1000000,
    /* Naps grow to this for each PE, so that all of them together take next to no CPU. */
    NAP_NANOSECONDS_PER_PE = 250000,
    LEAST_LONG_NAP_NANOSECONDS = 20000000,
    MISSES_BEFORE_YIELDING = 16,
    /* A repeated fetch may be no poll at all, so yields must stay a small part of its cost. */
    REPEATS_PER_MISS = 16,
};

void bell_wake(struct bell *bell)
{
    atomic_store(&bell->has_sleepers, 0);
    bell->rings++;
    os_wake_all(&bell->rings);
}

static bool spin(const struct wait *wait)
{
    for (int turn = 0; turn < SPINS; turn++) {
        if (wait->is_over(wait))
            return true;
        os_spin_pause();
    }
    return false;
}

/* Whether the job has lately had well under all of its cores. If it had them, a slow yield went to
 * its own busy PEs, and sleeping would only leave cores idle. */
static bool is_short_of_cores(uint64_t now)
{
    static _Atomic uint64_t measured_at, used_by_then;
    static _Atomic bool is_short;
    uint64_t then = measured_at;
    if (now > then + USAGE_PERIOD_NANOSECONDS &&
        atomic_compare_exchange_strong(&measured_at, &then, now)) {
        uint64_t used = os_process_cpu_nanoseconds();
        uint64_t available = (now - then) * (uint64_t)MIN(job.cores, job.npes);
        is_short = used - atomic_exchange(&used_by_then, used) < available / 3 * 2 && then;
    }
    return is_short;
}

bool yield_if_cheap(void)
{
    static _Atomic uint64_t shunned_until;
    uint64_t start = os_nanoseconds();
    if (start < atomic_load_explicit(&shunned_until, memory_order_relaxed))
        return false;
    sched_yield();
    uint64_t end = os_nanoseconds(), penalty = (end - start) * SHUNNING_FACTOR;
    if (end - start > SLOW_YIELD_NANOSECONDS + (uint64_t)job.npes * YIELD_NANOSECONDS_PER_PE &&
        is_short_of_cores(end))
        atomic_store_explicit(&shunned_until, end + MIN(penalty, LONGEST_SHUNNING_NANOSECONDS),
                              memory_order_relaxed);
    return true;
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

static bool stay_awake_in_crowd(const struct wait *wait)
{
    for (int turn = 0; turn < CROWDED_YIELDS && yield_if_cheap(); turn++)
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

static uint64_t longer_nap(uint64_t nap)
{
    uint64_t longest = LEAST_LONG_NAP_NANOSECONDS + (uint64_t)job.npes * NAP_NANOSECONDS_PER_PE;
    return 2 * nap < longest ? 2 * nap : longest;
}

/* The sleeper's half of the protocol in bell.h. */
static void sleep_until_over(const struct wait *wait)
{
    struct bell *bell = wait->bell;
    uint32_t announced_at = bell->rings - 1;
    wait_publish(wait);
    for (uint64_t nap = FIRST_NAP_NANOSECONDS;; nap = longer_nap(nap)) {
        uint32_t rings = bell->rings;
        if (rings != announced_at) {
            announced_at = rings;
            atomic_store(&bell->has_sleepers, 1);
            if (wait->watches_memory)
                os_barrier_everywhere();
            atomic_thread_fence(memory_order_seq_cst);
        }
        if (wait->is_over(wait) || job.is_over)
            break;
        os_sleep_on(&bell->rings, rings, wait->watches_memory ? nap : OS_FOREVER);
    }
    wait_publish(NULL);
    thread_stop_if_job_is_over();
}

static void block(const struct wait *wait)
{
    bool is_crowded = atomic_load_explicit(&job.is_crowded, memory_order_relaxed);
    if (!(is_crowded ? stay_awake_in_crowd(wait) : stay_awake_alone(wait)))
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
    if (UNLIKELY(job.is_observed))
        block_observed(wait);
    else
        block(wait);
}

void poll_missed(void)
{
    static THREAD_LOCAL unsigned misses;
    if (atomic_load_explicit(&job.is_crowded, memory_order_relaxed) &&
        ++misses % MISSES_BEFORE_YIELDING == 0)
        sched_yield();
}

void poll_compare(const void *address, uint64_t value)
{
    static THREAD_LOCAL struct {
        const void *address;
        uint64_t value;
        unsigned repeats;
    } last;
    if (address != last.address || value != last.value) {
        last.address = address;
        last.value = value;
        last.repeats = 0;
    } else if (++last.repeats % REPEATS_PER_MISS == 0) {
        poll_missed();
    }
}
