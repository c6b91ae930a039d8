#include "core/waiting/deadline.h"

#include "core/system/os.h"

#define IS_STOPPED (UINT64_C(1) << 63)

/* With IS_STOPPED, the time. Otherwise what to add to the system's, modulo IS_STOPPED. */
static _Atomic uint64_t setting;

static uint64_t time_by(uint64_t word)
{
    return (word & IS_STOPPED ? word : word + os_nanoseconds()) & ~IS_STOPPED;
}

static void set_clock(uint64_t time, bool is_stopped)
{
    setting = is_stopped ? time | IS_STOPPED : (time - os_nanoseconds()) & ~IS_STOPPED;
}

uint64_t wait_clock(void)
{
    return time_by(setting);
}

void wait_clock_stop(void)
{
    set_clock(wait_clock(), true);
}

void wait_clock_resume(void)
{
    set_clock(wait_clock(), false);
}

void wait_clock_advance(uint64_t nanoseconds)
{
    uint64_t word = setting;
    while (!atomic_compare_exchange_weak(
        &setting, &word, (word & IS_STOPPED) | ((word + nanoseconds) & ~IS_STOPPED)))
        continue;
}

void wait_clock_skip_to(uint64_t time)
{
    uint64_t now = wait_clock();
    if (time > now)
        wait_clock_advance(time - now);
}

struct timed_wait {
    struct wait wait;
    const struct wait *untimed;
    uint64_t deadline;
};

static bool is_over_or_late(const struct wait *wait)
{
    const struct timed_wait *timed = CONTAINER_OF(wait, struct timed_wait, wait);
    return timed->untimed->is_over(timed->untimed) || wait_clock() >= timed->deadline;
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct wait *untimed = CONTAINER_OF(wait, struct timed_wait, wait)->untimed;
    untimed->describe(untimed, out);
}

void wait_until_deadline(const struct wait *wait, uint64_t deadline)
{
    struct timed_wait timed = {{wait->call, is_over_or_late, describe, wait->bell,
                                wait->ringing == RUNG_SURELY ? RUNG_MOSTLY : wait->ringing},
                               wait,
                               deadline};
    wait_until_over(deadline == NO_DEADLINE ? wait : &timed.wait);
}

uint64_t wait_deadline(const struct wait *wait)
{
    return wait->is_over == is_over_or_late ? CONTAINER_OF(wait, struct timed_wait, wait)->deadline
                                            : NO_DEADLINE;
}
