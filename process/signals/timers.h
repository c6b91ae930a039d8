/* A PE's alarms and timers. Each is a timer of the kernel's that signals the supervisor, which
 * posts the signal to the PE. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <time.h>

/* Those of setitimer, by their numbers there. */
enum { INTERVAL_TIMERS = 3 };
struct timers {
    timer_t handles[INTERVAL_TIMERS];
    _Atomic bool exists[INTERVAL_TIMERS];
    struct addressee {
        struct pe *pe;
        union sigval value;
    } addressee;
};

/* For the supervisor's signal handler. */
void timers_expire(const siginfo_t *details);
