/* The fast path of every put, get and atomic. */
#pragma once

#include "core/partition.h"
#include "shmem/state.h"

/* Where the bytes are on the PE, which becomes a number in the job. NULL when anything is wrong or
 * observed: the slow path then starts again from the call's arguments, and finds out which. */
static ALWAYS_INLINE char *reach_directly(shmem_ctx_t ctx, const void *address, size_t length,
                                          int *pe)
{
    if (ctx != SHMEM_CTX_DEFAULT)
        *pe = context_pe_or_none(ctx, *pe);
    if (UNLIKELY((unsigned)*pe >= atomic_load_explicit(&this_pe->direct_pes, memory_order_relaxed)))
        return NULL;
    return translate_quickly(address, length, *pe);
}

/* For calls that have no PE argument. */
static ALWAYS_INLINE bool is_direct(void)
{
    return LIKELY(atomic_load_explicit(&this_pe->direct_pes, memory_order_relaxed));
}
