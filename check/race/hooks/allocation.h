/* What the hooks of C's and C++'s allocators share. */
#pragma once

#include "check/race/hooks/hook.h"

/* Forgets the past of a new block, and returns it. A past is kept by whole words. */
static ALWAYS_INLINE void *handed_out(void *block, size_t size)
{
    if (block) {
        shmemu_check_recycle(block, size + sizeof(long) - 1);
        shmemu_check_allocated(block, CALLER);
    }
    return block;
}
