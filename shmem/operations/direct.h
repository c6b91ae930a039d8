/* The fast path of every put, get and atomic. */
#pragma once

#include "core/heap/partition.h"
#include "shmem/state.h"

struct target {
    char *address;
    struct pe *pe;
};

/* The address is NULL when anything is wrong or observed: the slow path then starts again from the
 * call's arguments, and finds out which. */
static ALWAYS_INLINE struct target reach_directly(shmem_ctx_t ctx, const void *address,
                                                  size_t length, int pe)
{
    unsigned peer = (unsigned)(ctx == SHMEM_CTX_DEFAULT ? pe : context_pe_or_none(ctx, pe));
    if (UNLIKELY(peer >= atomic_load_explicit(&this_pe->direct_pes, memory_order_relaxed)))
        return (struct target){0};
    struct pe *other = &job.pes[peer];
    return (struct target){translate_quickly(address, length, other), other};
}

/* For calls that have no PE argument. The members of a collective all get the same answer. */
static ALWAYS_INLINE bool is_direct(void)
{
    return LIKELY(atomic_load_explicit(&this_pe->is_direct, memory_order_relaxed));
}
