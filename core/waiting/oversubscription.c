/* Three heuristics for an oversubscribed job: judging whether yields pay, keeping the cores evenly
 * loaded, and telling when a program polls. A wrong guess in any of them costs only time. */
#include "core/waiting/oversubscription.h"

#include <string.h>
#include <sys/param.h>

enum {
    /* A yield has lost a time slice if it takes longer than the job's waiters account for. */
    SLOW_YIELD_MICROSECONDS = 700,
    YIELD_MICROSECONDS_PER_PE = 10,
    /* Yields are then avoided for so many times as long. */
    BACKOFF_FACTOR = 8,
    LONGEST_BACKOFF_MICROSECONDS = 100000,
    USAGE_PERIOD_NANOSECONDS = 20000000,
    COLLECTIVES_BETWEEN_MOVES = 8,
    LONG_QUEUE = 16, /* PEs for each core */
    MISSES_BEFORE_YIELDING = 16,
    /* A repeated fetch may be no poll at all, so yields must stay a small part of its cost. */
    REPEATS_PER_MISS = 16,
};

struct yield_limits yield_limits;
/* The job's start on both clocks, from which their ratio follows. */
static uint64_t first_ticks, first_nanoseconds;
/* How often any thread has gone to sleep, or moved to another core. */
static CACHE_ALIGNED _Atomic unsigned sleeps, moves;
/* By core, as of each PE's last collective. */
static CACHE_ALIGNED _Atomic int pes_on[OS_MAX_CORES];

void oversubscription_reset(void)
{
    first_ticks = os_ticks();
    first_nanoseconds = os_nanoseconds();
    yield_limits.backoff_until = yield_limits.surely_quick = 0;
    memset((void *)pes_on, 0, sizeof pes_on);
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

void judge_yield(uint64_t ticks_taken)
{
    uint64_t ticks = os_ticks(), now = os_nanoseconds();
    /* A machine that was suspended may have started its ticks again. */
    uint64_t per_microsecond =
        (ticks - MIN(first_ticks, ticks)) / ((now - first_nanoseconds) / 1000 + 1);
    uint64_t slow = per_microsecond *
                    (SLOW_YIELD_MICROSECONDS + (uint64_t)job.npes * YIELD_MICROSECONDS_PER_PE);
    uint64_t longest = per_microsecond * LONGEST_BACKOFF_MICROSECONDS;
    yield_limits.surely_quick = slow;
    if (ticks_taken > slow && is_short_of_cores(now))
        yield_limits.backoff_until = ticks + MIN(ticks_taken * BACKOFF_FACTOR, longest);
}

/* Counts the calling PE on this core, and no longer on its last. */
static void count_on(int core)
{
    static THREAD_LOCAL _Atomic int *counted_in;
    if (counted_in == &pes_on[core])
        return;
    if (counted_in)
        --*counted_in;
    counted_in = &pes_on[core];
    ++*counted_in;
}

static COLD bool move_to_emptiest_core(int own_core)
{
    int cores[OS_MAX_CORES], emptiest = own_core;
    for (int index = os_allowed_cores(cores); index--;)
        if (pes_on[cores[index]] < pes_on[emptiest])
            emptiest = cores[index];
    if (pes_on[emptiest] + 1 >= pes_on[own_core])
        return false;
    count_on(emptiest);
    os_move_to_core(emptiest);
    return true;
}

/* Threads that joined a core's queue in one batch may go on taking unequal turns, which doubles the
 * time of a barrier (seen on Linux 7). One short sleep each puts them back in a ring. */
static void rejoin_queue(void)
{
    static _Atomic uint32_t never_woken;
    if (job.npes / job.cores >= LONG_QUEUE)
        os_sleep_on(&never_woken, 0, 1);
}

/* Every few collectives a PE takes one step. While threads sleep it does nothing, for the kernel
 * places them as they wake. Otherwise it leaves an overfull core; and when nobody has moved since
 * its last step, it rejoins its queue, once. */
void balance_note_collective(void)
{
    static THREAD_LOCAL struct {
        unsigned collectives, sleeps, moves; /* the last two as it last saw them */
        bool is_settled;
    } own;
    if (!this_thread->is_main)
        return;
    int core = os_current_core();
    count_on(core);
    if (++own.collectives % COLLECTIVES_BETWEEN_MOVES)
        return;
    if (own.sleeps != sleeps) {
        own.sleeps = sleeps;
        own.is_settled = false;
    } else if (pes_on[core] > howmany(job.npes, job.cores) && move_to_emptiest_core(core)) {
        moves++;
    } else if (own.moves != moves) {
        own.moves = moves;
        own.is_settled = false;
    } else if (!own.is_settled) {
        own.is_settled = true;
        rejoin_queue();
    }
}

void balance_note_sleep(void)
{
    sleeps++;
}

void poll_missed(void)
{
    static THREAD_LOCAL unsigned misses;
    if (is_oversubscribed() && ++misses % MISSES_BEFORE_YIELDING == 0)
        os_yield();
}

struct last_fetch {
    const void *address;
    uint64_t value;
    unsigned repeats;
};

static ALWAYS_INLINE void count_repeats(struct last_fetch *last, const void *address,
                                        uint64_t value)
{
    if (address != last->address || value != last->value)
        *last = (struct last_fetch){address, value, 0};
    else if (++last->repeats % REPEATS_PER_MISS == 0)
        poll_missed();
}

uint64_t poll_compare(const void *address, uint64_t value)
{
    static THREAD_LOCAL struct last_fetch last;
    count_repeats(&last, address, value);
    return value;
}

void poll_compare_address(const void *address)
{
    static THREAD_LOCAL struct last_fetch last;
    count_repeats(&last, address, 0);
}
