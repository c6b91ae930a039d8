/* A timer of one PE's CPU time. The kernel has no clock for some of a process's threads, but the
 * job's never runs slower than a PE's. So a timer on that clock, the gauge, tells when to look.
 *
 * The caller keeps these calls for one timer apart. */
#pragma once

#include "process/kernel/cpu_time.h"

#include <time.h>

struct cpu_timer {
    const struct pe *pe;
    enum cpu_clock clock;
    timer_t gauge;              /* on CLOCK_PROCESS_CPUTIME_ID */
    int64_t deadline, interval; /* the deadline is 0 while it is off */
};

/* As timer_settime and timer_gettime do. */
int cpu_timer_set(struct cpu_timer *timer, int flags, const struct itimerspec *setting);
struct itimerspec cpu_timer_get(const struct cpu_timer *timer);

/* When the gauge has expired: how often the timer has. */
int cpu_timer_count_expiries(struct cpu_timer *timer);
