/* An inline cache holds what one load or store did to its cell last time (memory/shadow.h). In a
 * loop it nearly always does the same to the next cell, and the hooks then do that themselves: even
 * the call into the library would add much to their cost. So this layout is part of their
 * interface, and is fixed. */
#pragma once

#include "core/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds the number of one word's history. The cells of one chunk of addresses are consecutive. */
typedef _Atomic uint32_t shadow_cell;

enum { WORD = 8, CHUNK_BITS = 24, INLINE_CACHES = 256 };

#define CHUNK_SIZE ((uintptr_t)1 << CHUNK_BITS)

/* Only its thread writes it. The collector reads the atomic members. */
struct inline_cache {
    const void *return_address;
    uintptr_t place; /* the address's chunk and its byte in the word */
    uintptr_t cells; /* where the cells would start if the chunk's went back to address 0 */
    _Atomic uint32_t version, before, after;
    /* Other threads may rightly use the word at the same time, and a plain store could lose what
     * they must find there. */
    bool is_contested;
    char padding[24]; /* to a power of two */
};

struct inline_caches {
    struct inline_cache all[INLINE_CACHES];
    /* Of the agent, when the thread last looked. If another thread has moved a merged agent on
     * since, an access is recorded as earlier than it was, which invents no race. */
    uint32_t version;
};

/* The thread's own, or NULL unless it is being checked. Users' programs link against this name. */
EXPORT extern THREAD_LOCAL struct inline_caches *shmemu_check_grooves;

static ALWAYS_INLINE struct inline_cache *
inline_cache_for(struct inline_caches *caches, uintptr_t address, const void *return_address)
{
    return &caches->all[((uintptr_t)return_address + address % WORD) % INLINE_CACHES];
}

static ALWAYS_INLINE uintptr_t cache_place(uintptr_t address)
{
    return address & (~(CHUNK_SIZE - 1) | (WORD - 1));
}

static ALWAYS_INLINE uintptr_t cell_offset(uintptr_t address)
{
    return address / WORD * sizeof(shadow_cell);
}

static ALWAYS_INLINE uint32_t peek(const _Atomic uint32_t *number)
{
    return atomic_load_explicit(number, memory_order_relaxed);
}

/* Returns false if another thread moved it first. */
static ALWAYS_INLINE bool move_cell(shadow_cell *cell, uint32_t before, uint32_t after,
                                    const bool *is_contested)
{
    if (LIKELY(after == before))
        return true;
    if (UNLIKELY(*is_contested))
        return atomic_compare_exchange_strong(cell, &before, after);
    atomic_store_explicit(cell, after, memory_order_relaxed);
    return true;
}

/* Returns whether there is nothing left to do for the access. One that lacks the alignment which
 * the compiler promised looks in the wrong cache, and misses. */
static ALWAYS_INLINE bool hit_inline_cache(uintptr_t address, uintptr_t alignment,
                                           const void *return_address)
{
    struct inline_caches *caches = shmemu_check_grooves;
    if (!caches)
        return true;
    const struct inline_cache *cache =
        inline_cache_for(caches, address & -alignment, return_address);
    if (UNLIKELY(cache->return_address != return_address || cache->place != cache_place(address) ||
                 peek(&cache->version) != caches->version))
        return false;
    shadow_cell *cell = (shadow_cell *)(cache->cells + cell_offset(address));
    uint32_t before = peek(cell);
    return LIKELY(before == peek(&cache->before)) &&
           move_cell(cell, before, peek(&cache->after), &cache->is_contested);
}
