#include "process/libc/allocator.h"

#include "core/heap/private_blocks.h"
#include "core/job/job.h"
#include "process/image/objects.h"
#include "process/libc/glibc.h"
#include "process/libc/memory_limit.h"

#include <malloc.h>
#include <stdlib.h>

#define CALLER __builtin_return_address(0)

static void *own_malloc(size_t size)
{
    return private_block_add(limited_malloc(size), size, CALLER);
}

static void *own_calloc(size_t count, size_t size)
{
    return private_block_add(limited_calloc(count, size), count * size, CALLER);
}

static void *own_aligned_alloc(size_t alignment, size_t size)
{
    return private_block_add(limited_aligned_alloc(alignment, size), size, CALLER);
}

static void *own_memalign(size_t alignment, size_t size)
{
    return private_block_add(limited_memalign(alignment, size), size, CALLER);
}

static int own_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = limited_posix_memalign(block, alignment, size);
    if (!error)
        private_block_add(*block, size, CALLER);
    return error;
}

static void *resize(void *old, size_t count, size_t size, const void *caller)
{
    struct private_block before = private_block_remove(old);
    void *block = limited_reallocarray(old, count, size);
    if (!block && count && size)
        private_block_add((void *)before.start, before.size, before.allocated_at);
    return private_block_add(block, count * size, caller);
}

static void *own_realloc(void *old, size_t size)
{
    return resize(old, 1, size, CALLER);
}

static void *own_reallocarray(void *old, size_t count, size_t size)
{
    return resize(old, count, size, CALLER);
}

/* It serves the sized forms too, whose further arguments it has no use for. */
static void own_free(void *block)
{
    private_block_remove(block);
    limited_free(block);
}

/* A program that asks may use all that it is told of. */
static size_t own_malloc_usable_size(void *block)
{
    size_t size = malloc_usable_size(block);
    struct private_block known = private_block_remove(block);
    private_block_add((void *)known.start, size, known.allocated_at);
    return size;
}

static const struct replacement keeping_blocks[] = {
    REPLACE(malloc, own_malloc),
    REPLACE(calloc, own_calloc),
    REPLACE(aligned_alloc, own_aligned_alloc),
    REPLACE(memalign, own_memalign),
    REPLACE(posix_memalign, own_posix_memalign),
    REPLACE(realloc, own_realloc),
    REPLACE(__libc_realloc, own_realloc),
    REPLACE(reallocarray, own_reallocarray),
    REPLACE(free, own_free),
    REPLACE(cfree, own_free),
    REPLACE(__libc_free, own_free),
    REPLACE(free_sized, own_free),
    REPLACE(free_aligned_sized, own_free),
    REPLACE(malloc_usable_size, own_malloc_usable_size),
    {0},
};

static bool keeps_blocks, counts_memory;

/* Another allocator, such as a sanitizer's, has ways in and out that are not seen here. */
void allocator_prepare(void)
{
    bool is_libcs = object_at((void *)malloc) == libc_object;
    keeps_blocks = job.options.check && is_libcs;
    counts_memory = is_libcs && !objects_include_tool();
    if (keeps_blocks)
        private_blocks_open();
}

void *allocator_replace(const char *name)
{
    void *found = keeps_blocks ? replacement_in(keeping_blocks, name) : NULL;
    return found || !counts_memory ? found : replacement_in(memory_limit_replacements, name);
}
