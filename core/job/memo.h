/* What a thread remembers between calls, where that is too large for thread-local storage. A
 * process that opens this library late has about 1,600 bytes of that for all its libraries. */
#pragma once

#include "core/job/job.h"
#include "core/memory.h"

/* On a thread of a PE. It starts zeroed, and lasts as long as the thread. */
static ALWAYS_INLINE void *thread_memo(enum memo_kind kind, size_t size)
{
    void **memo = &this_thread->memos[kind];
    if (UNLIKELY(!*memo))
        *memo = allocate(1, size);
    return *memo;
}
