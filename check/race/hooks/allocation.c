/* Private memory that is given back may go to any thread next, so its past must be forgotten. */
#include "check/race/hooks/hook.h"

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

WRAPPER(void, free, void *block)
{
    gives_back(block, CALLER);
    REAL(free)(block);
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    gives_back(block, CALLER);
    return REAL(realloc)(block, size);
}

WRAPPER(int, munmap, void *start, size_t size)
{
    shmemu_check_recycle(start, size);
    return REAL(munmap)(start, size);
}
