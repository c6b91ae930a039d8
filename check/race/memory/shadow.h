/* Shadow memory: a cell for each aligned word of the address space, which holds the number of that
 * word's history (history.h). Only the pages that were opened have cells, and none is unmapped
 * before the job ends, so finding a cell needs no lock. */
#pragma once

#include "check/race/hooks/inline_cache.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHADOW_NO_ROOM "no address space for the records of --check; raise `ulimit -v`"

/* A page here is the unit that is opened and closed, whatever size the system's pages have. */
enum { SHADOW_PAGE = 4096, ADDRESS_BITS = 48 };

#define CHUNK_COUNT ((uintptr_t)1 << (ADDRESS_BITS - CHUNK_BITS))

enum page_state { PAGE_CLOSED, PAGE_PRIVATE, PAGE_SYMMETRIC };

struct chunk {
    shadow_cell cells[CHUNK_SIZE / WORD];
    _Atomic uint8_t pages[CHUNK_SIZE / SHADOW_PAGE];
    _Atomic size_t exposures; /* that reach into it; see exposure.h */
    struct chunk *next;
};

extern __attribute__((visibility("hidden"))) struct chunk *_Atomic *shadow_chunks;

static ALWAYS_INLINE struct chunk *shadow_chunk_of(uintptr_t address)
{
    return atomic_load_explicit(&shadow_chunks[address / CHUNK_SIZE % CHUNK_COUNT],
                                memory_order_acquire);
}

static ALWAYS_INLINE enum page_state shadow_page_state(struct chunk *chunk, uintptr_t address)
{
    return atomic_load_explicit(&chunk->pages[address % CHUNK_SIZE / SHADOW_PAGE],
                                memory_order_acquire);
}

static ALWAYS_INLINE bool shadow_may_be_exposed(uintptr_t address)
{
    const struct chunk *chunk = shadow_chunk_of(address);
    return chunk && atomic_load_explicit(&chunk->exposures, memory_order_relaxed);
}

/* NULL if the page is closed. A page's cells are consecutive. */
static ALWAYS_INLINE shadow_cell *shadow_find(uintptr_t address)
{
    struct chunk *chunk = shadow_chunk_of(address);
    if (!chunk || shadow_page_state(chunk, address) == PAGE_CLOSED)
        return NULL;
    return &chunk->cells[address % CHUNK_SIZE / WORD];
}

/* Where the page or chunk that holds the address ends, or `end` if that is sooner. */
static inline uintptr_t shadow_next_boundary(uintptr_t address, uintptr_t unit, uintptr_t end)
{
    uintptr_t boundary = (address | (unit - 1)) + 1;
    return boundary < end ? boundary : end;
}

/* Replaces `before` in the cells from index on, `step` apart, until one holds something else or the
 * index reaches the end. Returns that index. Another thread's change at that moment may be lost. */
size_t shadow_replace_run(shadow_cell *cells, size_t index, size_t end, size_t step,
                          uint32_t before, uint32_t after);

/* The rest need the detector's lock. Having said why, this one returns false if there is no room.
 */
bool shadow_open(void);
void shadow_close(void);

/* Both return NULL if there is no room. The cells of a closed page are empty. */
struct chunk *shadow_open_chunk(uintptr_t address);
shadow_cell *shadow_open_page(uintptr_t address);

/* Empties the cells of the words that lie wholly in the range. */
void shadow_clear(uintptr_t start, size_t size);

/* Calls visit at least once with each number that is in a cell. Returns the bytes that it read. */
size_t shadow_scan(void (*visit)(uint32_t history));
