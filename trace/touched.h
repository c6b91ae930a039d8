/* The symmetric objects that a job has touched: global variables and heap blocks, by number. */
#pragma once

#include "core/heap/partition.h"

struct variable;

/* Past this many, and where nothing is known of an address, traffic goes to object 0. */
enum { OBJECT_LIMIT = 1000 };

struct touched {
    const struct variable *variable; /* NULL for a heap block */
    struct call allocated_by;
    size_t key, size;
};

/* A key names a symmetric byte on whichever PE: its offset in the heap, or its image_key with this
 * bit set. */
#define KEY_IN_IMAGE ((size_t)1 << 62)
#define KEY_OFFSET_MASK (((size_t)1 << IMAGE_KEY_SHIFT) - 1)
#define NOT_SYMMETRIC SIZE_MAX

static ALWAYS_INLINE size_t touched_key(const char *address, int pe)
{
    size_t offset = (uintptr_t)address - (uintptr_t)job.pes[pe].heap;
    if (offset < atomic_load_explicit(&partitions.reach, memory_order_relaxed))
        return offset;
    offset = (uintptr_t)address - (uintptr_t)job.pes[pe].image;
    const struct program_segments *segments = &program_segments[job.pes[pe].executable];
    for (int index = 0; index < segments->count; index++)
        if (offset - segments->list[index].offset < segments->list[index].size)
            return image_key(&job.pes[pe], address) | KEY_IN_IMAGE;
    return NOT_SYMMETRIC;
}

static inline const char *touched_address(size_t key, int pe)
{
    return (key & KEY_IN_IMAGE ? job.pes[pe].image : job.pes[pe].heap) + (key & KEY_OFFSET_MASK);
}

/* An object's number, and the keys that are known to belong to it. */
struct key_range {
    uint16_t object;
    size_t key, size;
};

struct key_range touched_find(size_t key);

/* A range holds for as long as this count stands. */
extern _Atomic uint64_t touched_heap_changes;

void touched_open(void);
void touched_destroy(void);

/* They are numbered from 1 up to the count. */
size_t touched_count(void);
const struct touched *touched_numbered(size_t number);
