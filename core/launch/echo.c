#include "core/launch/echo.h"

#include <stdatomic.h>
#include <time.h>

/* A memory has the sender, the route, and below them the time in milliseconds. */
enum { ROUTE_SHIFT = 32, WINDOW_MILLISECONDS = 1000 };

bool signal_is_echo(echo_memory *memory, pid_t sender, bool is_passed_on)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint32_t now = (uint32_t)(time.tv_sec * 1000 + time.tv_nsec / 1000000);
    uint64_t route = ((uint64_t)sender + 1) << 1 | is_passed_on, last = *memory;
    bool is_echo;
    do
        is_echo = last >> ROUTE_SHIFT == (route ^ 1) && now - (uint32_t)last < WINDOW_MILLISECONDS;
    while (!atomic_compare_exchange_weak(memory, &last, is_echo ? 0 : route << ROUTE_SHIFT | now));
    return is_echo;
}
