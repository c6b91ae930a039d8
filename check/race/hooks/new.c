/* C++'s new, new[] and sized delete, by their mangled names. They stand apart from allocation.c so
 * that a C program needs no C++ library. */
#include "check/race/hooks/allocation.h"

WRAPPER(void *, _Znwm, size_t size)
{
    return handed_out(REAL(_Znwm)(size), size);
}

WRAPPER(void *, _Znam, size_t size)
{
    return handed_out(REAL(_Znam)(size), size);
}

WRAPPER(void, _ZdlPvm, void *block, size_t size)
{
    if (block)
        shmemu_check_free(block, size, CALLER);
    REAL(_ZdlPvm)(block, size);
}
