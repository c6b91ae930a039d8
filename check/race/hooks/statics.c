/* C++ initializes a function's static variable once, and other threads wait for that. */
#include "check/race/hooks/hook.h"

WRAPPER(int, __cxa_guard_acquire, void *guard)
{
    int must_initialize = REAL(__cxa_guard_acquire)(guard);
    shmemu_check_acquire(guard);
    return must_initialize;
}

WRAPPER(void, __cxa_guard_release, void *guard)
{
    shmemu_check_release(guard);
    REAL(__cxa_guard_release)(guard);
}
