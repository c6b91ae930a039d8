/* The symmetric heap's allocator. Every partition has the same layout, so there is one allocator
 * and it deals in offsets. Its records are outside the heap, where an overrun cannot reach them,
 * and it never touches the heap itself. All functions are safe on any thread. */
#pragma once

#include "core/compiler.h"

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HEAP_GRANULE = 16 };

struct heap;

struct heap_block {
    size_t offset, size; /* the size that was asked for */
    struct call allocated_by;
    bool is_freed;
    struct call freed_by;
};

/* Blocks whose sizes, rounded up to the granule, sum to `capacity` fit. A guarded heap serves
 * --check: it leaves gaps between blocks and reuses freed ones as late as it can, and to do so
 * spreads them over heap_span(capacity, true) bytes. */
struct heap *heap_create(size_t capacity, bool is_guarded);
void heap_destroy(struct heap *heap);
size_t heap_span(size_t capacity, bool is_guarded);

/* False when it does not fit. The size is not 0; the alignment is a power of two. */
bool heap_allocate(struct heap *heap, size_t size, size_t alignment, struct call call,
                   size_t *offset);

/* Both take the offset of a live block. Resizing never moves it: false if it would have to. */
bool heap_resize(struct heap *heap, size_t offset, size_t size, struct call call);
void heap_free(struct heap *heap, size_t offset, struct call call);

/* The block that holds this offset, or whose padding or following gap does. A freed block is found
 * until its space is used again, or until a quarter of a million later ones are remembered. */
bool heap_find(struct heap *heap, size_t offset, struct heap_block *block);

size_t heap_bytes_in_use(struct heap *heap);

/* While this stays the same, every live block that heap_find gave is still as it was. */
extern INTERNAL _Atomic uint64_t heap_generation;
