/* The untyped operations on the symmetric heap. */
#pragma once

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>

/* As realloc: allocates when old is NULL, and frees when the size is 0. */
void *change_heap(struct call call, void *old, size_t size, size_t alignment, bool wants_zeros);

/* Checks the alignment first. */
void *allocate_aligned_block(struct call call, size_t alignment, size_t size);
