/* A PE's own calls of mmap. */
#include "process/kernel/file_locks.h"
#include "process/libc/memory_limit.h"
#include "process/libc/replacement.h"

#include <sys/mman.h>

static void *own_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset)
{
    bool counts =
        protection & PROT_WRITE && (flags & MAP_TYPE) == MAP_PRIVATE && !(flags & MAP_FIXED);
    if (counts && !memory_limit_allows(1, size))
        return MAP_FAILED;
    void *start = mmap(place, size, protection, flags, file, offset);
    if (counts && start != MAP_FAILED)
        memory_limit_add(size);
    if (!(flags & MAP_ANONYMOUS) && start != MAP_FAILED)
        file_locks_note_mapping(start, size);
    return start;
}

static int own_munmap(void *start, size_t size)
{
    int result = munmap(start, size);
    if (result == 0)
        memory_limit_subtract(size);
    return result;
}

/* What grows may be of a kind that does not count. */
static void *own_mremap(void *old, size_t old_size, size_t size, int flags, void *place)
{
    void *start = mremap(old, old_size, size, flags, place);
    if (start != MAP_FAILED && size < old_size)
        memory_limit_subtract(old_size - size);
    return start;
}

const struct replacement mapping_replacements[] = {
    REPLACE(mmap, own_mmap),
    REPLACE(mmap64, own_mmap),
    REPLACE(munmap, own_munmap),
    REPLACE(mremap, own_mremap),
    {0},
};
