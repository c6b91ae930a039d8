/* Private memory that is given back may go to any thread next, so its past must be forgotten.
 * Other libraries free blocks unseen, so a block's past is forgotten when it is handed out too. */
#include "check/race/hooks/allocation.h"

#include <malloc.h>

EXPORT void __real_free(void *block);
EXPORT void __libc_free(void *block);

/* Only glibc's own allocator can be asked for a block's size. */
static void gives_back(void *block, const void *caller)
{
    void (*volatile releaser)(void *) = REAL(free);
    if (block && releaser == __libc_free && shmemu_check_thread_slot())
        shmemu_check_free(block, malloc_usable_size(block), caller);
}

WRAPPER(void *, malloc, size_t size)
{
    return handed_out(REAL(malloc)(size), size);
}

WRAPPER(void *, calloc, size_t count, size_t size)
{
    return handed_out(REAL(calloc)(count, size), count * size);
}

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size)
{
    return handed_out(REAL(aligned_alloc)(alignment, size), size);
}

WRAPPER(int, posix_memalign, void **block, size_t alignment, size_t size)
{
    int error = REAL(posix_memalign)(block, alignment, size);
    if (!error)
        handed_out(*block, size);
    return error;
}

WRAPPER(void, free, void *block)
{
    gives_back(block, CALLER);
    REAL(free)(block);
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    gives_back(block, CALLER);
    return handed_out(REAL(realloc)(block, size), size);
}

WRAPPER(int, munmap, void *start, size_t size)
{
    shmemu_check_recycle(start, size);
    return REAL(munmap)(start, size);
}
