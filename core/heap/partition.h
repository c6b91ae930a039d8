/* Translation: from (symmetric address, length, PE) to where those bytes are in this process.
 *
 * The heap is one reservation with a partition per PE, mapped only as far as partitions.reach; the
 * rest of each partition is its guard. Globals are at the same offset in each PE's image. */
#pragma once

#include "core/heap/segments.h"
#include "core/job/job.h"

#include <stdbool.h>
#include <stdint.h>

/* What is the same in every partition. Every access reads it, so it has a cache line to itself. */
extern INTERNAL struct partitions {
    CACHE_ALIGNED size_t size;
    _Atomic size_t reach;         /* how much of each is mapped so far */
    _Atomic size_t element_reach; /* an element of any type that starts below it is within reach */
    struct heap *allocator;       /* NULL until OpenSHMEM is first initialized */
} partitions;

/* With huge pages, the first byte that each PE touches costs 2 MiB. */
enum { MOST_PES_WITH_HUGE_PAGES = 64 };

/* Reserves the partitions. Having said why, returns false if they do not fit. */
bool partitions_open(void);
void partitions_close(void);

/* Replaces the allocator with an empty one. No PE may be using the heap. */
void partitions_reset_allocator(void);

/* Maps every partition at least up to this offset. */
bool partitions_reach(size_t end);

/* The largest alignment that all partitions share. */
size_t partitions_alignment(void);

static ALWAYS_INLINE bool lies_within(size_t offset, size_t length, size_t size)
{
    return LIKELY(offset < size) && LIKELY(length <= size - offset);
}

/* Saves the callers of translate_quickly a test. */
static ALWAYS_INLINE char *never_null(char *address)
{
    if (!address)
        __builtin_unreachable();
    return address;
}

enum { LARGEST_ELEMENT = 16 };

/* For one element it is a single comparison, which leaves out the heap's last few bytes. */
static ALWAYS_INLINE bool is_surely_in_heap(size_t offset, size_t length)
{
    if (__builtin_constant_p(length) && length <= LARGEST_ELEMENT)
        return LIKELY(offset <
                      atomic_load_explicit(&partitions.element_reach, memory_order_relaxed));
    return lies_within(offset, length,
                       atomic_load_explicit(&partitions.reach, memory_order_relaxed));
}

/* Nearly all of the heap and the writable globals; NULL for anything else. */
static ALWAYS_INLINE char *translate_quickly(const void *address, size_t length,
                                             const struct pe *other)
{
    const struct pe *self = this_pe;
    size_t offset = (uintptr_t)address - (uintptr_t)self->heap;
    if (is_surely_in_heap(offset, length))
        return never_null(other->heap + offset);
    offset = (uintptr_t)address - (uintptr_t)self->image;
    if (lies_within(offset - program_segments->list[0].offset, length,
                    program_segments->list[0].size))
        return never_null(other->image + offset);
    return NULL;
}

enum access { ACCESS_READ, ACCESS_WRITE };

/* Every symmetric address, constants too if they are only read; NULL for anything else. */
char *translate_or_null(const void *address, size_t length, int pe, enum access access);

/* How many bytes from this address on are symmetric. */
size_t symmetric_room(const void *address, enum access access);

/* Where an address of any PE lies, in terms that are the same on all of them. */
struct place {
    enum { PLACE_NOWHERE, PLACE_HEAP, PLACE_IMAGE } area;
    int pe;
    size_t offset; /* from that PE's heap or image */
};

struct place place_of(const void *address);
