#include "process/libc/memory_limit.h"

#include "process/kernel/limits.h"
#include "process/state.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

static bool may_be_limited(void)
{
    return __builtin_expect(limits_lowered & (1U << RLIMIT_AS | 1U << RLIMIT_DATA), 0);
}

static size_t own_limit(void)
{
    return MIN(limit_to_enforce(RLIMIT_AS), limit_to_enforce(RLIMIT_DATA));
}

bool memory_limit_allows(size_t count, size_t size)
{
    size_t limit = own_limit(), total;
    if (limit == RLIM_INFINITY || (!__builtin_mul_overflow(count, size, &total) &&
                                   total <= limit - MIN(limit, own_state()->counted_memory)))
        return true;
    errno = ENOMEM;
    return false;
}

void memory_limit_add(size_t size)
{
    if (own_limit() != RLIM_INFINITY)
        own_state()->counted_memory += size;
}

/* It may be older than the limit. */
void memory_limit_subtract(size_t size)
{
    _Atomic size_t *counted = &own_state()->counted_memory;
    for (size_t old = *counted;
         old && !atomic_compare_exchange_weak(counted, &old, old - MIN(old, size));)
        continue;
}

static void *counted(void *block)
{
    memory_limit_add(malloc_usable_size(block));
    return block;
}

/* Each has its counting apart, so that without a limit it is a test and a jump. */
#define ALLOCATING_CALL(name, parameters, arguments, count, size)                 \
    __attribute__((noinline)) static void *counting_##name parameters             \
    {                                                                             \
        return memory_limit_allows(count, size) ? counted(name arguments) : NULL; \
    }                                                                             \
    void *limited_##name parameters                                               \
    {                                                                             \
        return may_be_limited() ? counting_##name arguments : name arguments;     \
    }

ALLOCATING_CALL(malloc, (size_t size), (size), 1, size)
ALLOCATING_CALL(calloc, (size_t count, size_t size), (count, size), count, size)
ALLOCATING_CALL(aligned_alloc, (size_t alignment, size_t size), (alignment, size), 1, size)
ALLOCATING_CALL(memalign, (size_t alignment, size_t size), (alignment, size), 1, size)

int limited_posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!may_be_limited())
        return posix_memalign(block, alignment, size);
    int error = memory_limit_allows(1, size) ? posix_memalign(block, alignment, size) : ENOMEM;
    if (!error)
        counted(*block);
    return error;
}

__attribute__((noinline)) static void *counting_realloc(void *old, size_t size)
{
    size_t before = malloc_usable_size(old);
    if (size > before && !memory_limit_allows(1, size - before))
        return NULL;
    void *block = realloc(old, size);
    if (block || !size)
        memory_limit_subtract(before);
    return counted(block);
}

static void *limited_realloc(void *old, size_t size)
{
    return may_be_limited() ? counting_realloc(old, size) : realloc(old, size);
}

void *limited_reallocarray(void *old, size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? reallocarray(old, count, size)
                                                       : limited_realloc(old, total);
}

__attribute__((noinline)) static void counting_free(void *block)
{
    memory_limit_subtract(malloc_usable_size(block));
    free(block);
}

void limited_free(void *block)
{
    if (may_be_limited())
        counting_free(block);
    else
        free(block);
}

const struct replacement memory_limit_replacements[] = {
    REPLACE(malloc, limited_malloc),
    REPLACE(calloc, limited_calloc),
    REPLACE(aligned_alloc, limited_aligned_alloc),
    REPLACE(memalign, limited_memalign),
    REPLACE(posix_memalign, limited_posix_memalign),
    REPLACE(realloc, limited_realloc),
    REPLACE(__libc_realloc, limited_realloc),
    REPLACE(reallocarray, limited_reallocarray),
    REPLACE(free, limited_free),
    REPLACE(cfree, limited_free),
    REPLACE(__libc_free, limited_free),
    REPLACE(free_sized, limited_free),
    REPLACE(free_aligned_sized, limited_free),
    {0},
};
