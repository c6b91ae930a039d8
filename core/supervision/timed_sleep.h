/* How the supervisor measures the time that it has waited. */
#pragma once

#include "core/system/os.h"

#include <sys/param.h>

/* Sleeps like os_sleep_on, and returns the nanoseconds that count. A step that takes far too long
 * is mostly time in which nobody ran: the process was stopped, or starved. */
static inline uint64_t timed_sleep(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    enum { LONGEST_STRETCH = 20 };
    uint64_t start = os_nanoseconds();
    os_sleep_on(word, expected, nanoseconds);
    uint64_t step = os_nanoseconds() - start;
    return MIN(step, LONGEST_STRETCH * nanoseconds);
}
