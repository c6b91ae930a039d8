/* First fit by address, which keeps the used part of the heap short. There are two sets of ranges:
 * the holes, always coalesced, and the records of blocks. A record outlives its block, lying over a
 * hole until the space is used again.
 *
 * In a guarded heap a record covers a gap after its block as well, and a freed block waits in
 * quarantine before it becomes a hole. Neither counts against the capacity. */
#include "core/heap/heap.h"

#include "core/heap/heap_ranges.h"
#include "core/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <utlist.h>

enum {
    SHORTEST_WIDE_GAP = 256,
    LONGEST_WIDE_GAP = 4096,
    /* Every PE may have touched what is in quarantine, so it costs real memory on each. */
    QUARANTINE_BYTES = 32 << 20,
    FREED_RECORDS = 1 << 18,
    ALIGNED_FIT_TRIES = 8,
};

struct record {
    struct heap_range range;
    struct heap_block block;
    struct record *prev, *next; /* once freed: in quarantine, then among the released */
};

struct heap {
    pthread_mutex_t lock;
    size_t capacity;
    bool is_guarded;
    struct heap_range *holes, *records;
    size_t bytes_in_use, bytes_in_gaps;
    struct record *quarantine, *released; /* oldest first */
    size_t bytes_in_quarantine, released_count;
};

_Atomic uint64_t heap_generation;

static size_t padded(size_t size)
{
    return round_up(size, HEAP_GRANULE);
}

static struct record *record_of(struct heap_range *range)
{
    return range ? CONTAINER_OF(range, struct record, range) : NULL;
}

static void insert_hole(struct heap *heap, size_t start, size_t end)
{
    if (start == end)
        return;
    struct heap_range *hole = allocate(1, sizeof *hole);
    *hole = (struct heap_range){.start = start, .length = end - start};
    ranges_insert(&heap->holes, hole);
}

static void delete_hole(struct heap *heap, struct heap_range *hole)
{
    ranges_remove(&heap->holes, hole);
    free(hole);
}

static void give_back(struct heap *heap, size_t start, size_t end)
{
    struct heap_range *before = ranges_at(heap->holes, start - 1),
                      *after = ranges_at(heap->holes, end);
    if (before && after) {
        end = range_end(after);
        delete_hole(heap, after);
    }
    if (before)
        ranges_reshape(heap->holes, before, before->start, end);
    else if (after)
        ranges_reshape(heap->holes, after, start, range_end(after));
    else
        insert_hole(heap, start, end);
}

static void unlist(struct heap *heap, struct record *released)
{
    DL_DELETE(heap->released, released);
    heap->released_count--;
}

static void forget(struct heap *heap, struct record *released)
{
    unlist(heap, released);
    ranges_remove(&heap->records, &released->range);
    free(released);
}

static void forget_between(struct heap *heap, size_t start, size_t end)
{
    struct heap_range *old;
    while (start < end && (old = ranges_first(heap->records, start, 1)) && old->start < end)
        forget(heap, record_of(old));
}

static void take(struct heap *heap, struct heap_range *hole, size_t start, size_t end)
{
    size_t hole_start = hole->start;
    if (end < range_end(hole))
        ranges_reshape(heap->holes, hole, end, range_end(hole));
    else
        delete_hole(heap, hole);
    insert_hole(heap, hole_start, start);
}

/* The record for a new block, which ends the memory of the freed ones under it. Mostly there is one
 * at its start, and reusing that saves a removal and an insertion. */
static struct record *record_over(struct heap *heap, size_t start, size_t end)
{
    struct record *record = record_of(ranges_at(heap->records, start));
    if (record) {
        unlist(heap, record);
        forget_between(heap, range_end(&record->range), end);
        ranges_reshape(heap->records, &record->range, start, end);
    } else {
        forget_between(heap, start, end);
        record = allocate(1, sizeof *record);
        record->range = (struct heap_range){.start = start, .length = end - start};
        ranges_insert(&heap->records, &record->range);
    }
    return record;
}

static void release(struct heap *heap, struct record *record)
{
    give_back(heap, record->range.start, range_end(&record->range));
    DL_APPEND(heap->released, record);
    if (++heap->released_count > FREED_RECORDS)
        forget(heap, heap->released);
}

static void release_oldest(struct heap *heap)
{
    struct record *record = heap->quarantine;
    DL_DELETE(heap->quarantine, record);
    heap->bytes_in_quarantine -= record->range.length;
    release(heap, record);
}

/* The newest block stays there whatever its size. */
static void put_in_quarantine(struct heap *heap, struct record *record)
{
    while (heap->bytes_in_quarantine > QUARANTINE_BYTES)
        release_oldest(heap);
    DL_APPEND(heap->quarantine, record);
    heap->bytes_in_quarantine += record->range.length;
}

static void empty_quarantine(struct heap *heap)
{
    while (heap->quarantine)
        release_oldest(heap);
}

/* Wide gaps use up at most one capacity of the span, and narrow ones, which are no longer than
 * their blocks, at most another. */
static size_t gap_after(const struct heap *heap, size_t size)
{
    if (!heap->is_guarded)
        return 0;
    size_t wide = size < SHORTEST_WIDE_GAP  ? SHORTEST_WIDE_GAP
                  : size > LONGEST_WIDE_GAP ? LONGEST_WIDE_GAP
                                            : padded(size);
    return heap->bytes_in_gaps + wide <= heap->capacity ? wide : HEAP_GRANULE;
}

/* Room for the blocks, for their gaps, and for the scattering that quarantine causes. */
size_t heap_span(size_t capacity, bool is_guarded)
{
    size_t scattering = capacity < QUARANTINE_BYTES / 4 ? 8 * capacity : 2 * QUARANTINE_BYTES;
    return is_guarded ? 3 * capacity + scattering : capacity;
}

static struct heap_range *first_aligned_fit(struct heap *heap, size_t length, size_t alignment,
                                            size_t tries)
{
    for (struct heap_range *hole = ranges_first(heap->holes, 0, length); hole && tries--;
         hole = ranges_first(heap->holes, range_end(hole), length))
        if (round_up(hole->start, alignment) <= range_end(hole) - length)
            return hole;
    return NULL;
}

/* Aligned blocks leave many holes that are long enough but start in the wrong place. Only a heap
 * that is nearly full looks at them all. */
static struct heap_range *find_hole(struct heap *heap, size_t length, size_t alignment)
{
    struct heap_range *hole = first_aligned_fit(heap, length, alignment, ALIGNED_FIT_TRIES);
    if (!hole)
        hole = ranges_first(heap->holes, 0, length + alignment);
    return hole ? hole : first_aligned_fit(heap, length, alignment, SIZE_MAX);
}

static bool has_capacity(const struct heap *heap, size_t size, size_t replaced_size)
{
    size_t room = heap->capacity - heap->bytes_in_use + padded(replaced_size);
    return size <= room && padded(size) <= room;
}

static void count_in(struct heap *heap, const struct record *record)
{
    heap->bytes_in_use += padded(record->block.size);
    heap->bytes_in_gaps += record->range.length - padded(record->block.size);
}

static void count_out(struct heap *heap, const struct record *record)
{
    heap->bytes_in_use -= padded(record->block.size);
    heap->bytes_in_gaps -= record->range.length - padded(record->block.size);
}

static struct record *place_block(struct heap *heap, size_t size, size_t alignment)
{
    if (!has_capacity(heap, size, 0))
        return NULL;
    size_t length = padded(size) + gap_after(heap, size);
    struct heap_range *hole = find_hole(heap, length, alignment);
    if (!hole && heap->quarantine) {
        empty_quarantine(heap);
        hole = find_hole(heap, length, alignment);
    }
    if (!hole)
        return NULL;
    size_t start = round_up(hole->start, alignment);
    take(heap, hole, start, start + length);
    struct record *record = record_over(heap, start, start + length);
    record->block = (struct heap_block){.offset = start, .size = size};
    count_in(heap, record);
    return record;
}

static bool resize_block(struct heap *heap, struct record *record, size_t size)
{
    if (!has_capacity(heap, size, record->block.size))
        return false;
    /* Growing into quarantine is the last resort, when there is no capacity to move the block. */
    if (size > record->block.size && !has_capacity(heap, size, 0))
        empty_quarantine(heap);

    struct heap_range *range = &record->range;
    size_t old_end = range_end(range);
    size_t end = old_end - padded(record->block.size) + padded(size);
    if (end > old_end) {
        struct heap_range *hole = ranges_at(heap->holes, old_end);
        if (!hole || range_end(hole) < end)
            return false;
        take(heap, hole, old_end, end);
        forget_between(heap, old_end, end);
    } else if (end < old_end) {
        give_back(heap, end, old_end);
    }
    count_out(heap, record);
    ranges_reshape(heap->records, range, range->start, end);
    record->block.size = size;
    count_in(heap, record);
    return true;
}

struct heap *heap_create(size_t capacity, bool is_guarded)
{
    struct heap *heap = allocate(1, sizeof *heap);
    pthread_mutex_init(&heap->lock, NULL);
    heap->capacity = capacity;
    heap->is_guarded = is_guarded;
    size_t first_gap = is_guarded && capacity >= LONGEST_WIDE_GAP ? LONGEST_WIDE_GAP : 0;
    insert_hole(heap, first_gap, heap_span(capacity, is_guarded));
    heap_generation++;
    return heap;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    while (heap->holes)
        delete_hole(heap, heap->holes);
    while (heap->records) {
        struct record *record = record_of(heap->records);
        ranges_remove(&heap->records, &record->range);
        free(record);
    }
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

bool heap_allocate(struct heap *heap, size_t size, size_t alignment, struct call call,
                   size_t *offset)
{
    pthread_mutex_lock(&heap->lock);
    struct record *record = place_block(heap, size, alignment);
    if (record) {
        record->block.allocated_by = call;
        *offset = record->block.offset;
    }
    pthread_mutex_unlock(&heap->lock);
    return record;
}

bool heap_resize(struct heap *heap, size_t offset, size_t size, struct call call)
{
    pthread_mutex_lock(&heap->lock);
    struct record *record = record_of(ranges_at(heap->records, offset));
    heap_generation++;
    bool is_resized = resize_block(heap, record, size);
    if (is_resized)
        record->block.allocated_by = call;
    pthread_mutex_unlock(&heap->lock);
    return is_resized;
}

void heap_free(struct heap *heap, size_t offset, struct call call)
{
    pthread_mutex_lock(&heap->lock);
    struct record *record = record_of(ranges_at(heap->records, offset));
    heap_generation++;
    record->block.is_freed = true;
    record->block.freed_by = call;
    count_out(heap, record);
    if (heap->is_guarded)
        put_in_quarantine(heap, record);
    else
        release(heap, record);
    pthread_mutex_unlock(&heap->lock);
}

bool heap_find(struct heap *heap, size_t offset, struct heap_block *block)
{
    pthread_mutex_lock(&heap->lock);
    const struct record *record = record_of(ranges_at(heap->records, offset));
    if (record)
        *block = record->block;
    pthread_mutex_unlock(&heap->lock);
    return record;
}

size_t heap_bytes_in_use(struct heap *heap)
{
    pthread_mutex_lock(&heap->lock);
    size_t bytes = heap->bytes_in_use;
    pthread_mutex_unlock(&heap->lock);
    return bytes;
}
