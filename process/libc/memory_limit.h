/* RLIMIT_AS and RLIMIT_DATA for one PE, which the kernel cannot tell from the others. From when it
 * lowers either, the PE's blocks and private mappings are counted. That is less than the kernel
 * would count, so a request fails only if it would in a process. */
#pragma once

#include "process/libc/replacement.h"

#include <stddef.h>

/* For the calling PE. The first sets errno if it says no. */
bool memory_limit_allows(size_t count, size_t size);
void memory_limit_add(size_t size);
void memory_limit_subtract(size_t size);

void *limited_malloc(size_t size);
void *limited_calloc(size_t count, size_t size);
void *limited_aligned_alloc(size_t alignment, size_t size);
void *limited_memalign(size_t alignment, size_t size);
int limited_posix_memalign(void **block, size_t alignment, size_t size);
void *limited_reallocarray(void *old, size_t count, size_t size);
/* It serves the sized forms too, whose further arguments it has no use for. */
void limited_free(void *block);

extern const struct replacement memory_limit_replacements[];
