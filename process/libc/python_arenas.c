#include "process/libc/python_arenas.h"

#include "core/heap/private_blocks.h"
#include "core/job/job.h"
#include "process/image/relocations.h"

#include <string.h>
#include <sys/mman.h>

static void *map_arena(void *place, size_t size, int protection, int flags, int file, off_t offset)
{
    void *start = mmap(place, size, protection, flags, file, offset);
    if (start != MAP_FAILED && !place && protection == (PROT_READ | PROT_WRITE) &&
        flags == (MAP_PRIVATE | MAP_ANONYMOUS))
        private_block_add(start, size, __builtin_return_address(0));
    return start;
}

static int unmap_arena(void *start, size_t size)
{
    private_block_remove(start);
    return munmap(start, size);
}

void *python_arenas_replace(const struct elf_object *asker, const char *name)
{
    if (!asker || !(job.options.explore || job.options.replay))
        return NULL;
    void *replacement = !strcmp(name, "mmap") || !strcmp(name, "mmap64") ? (void *)map_arena
                        : !strcmp(name, "munmap")                        ? (void *)unmap_arena
                                                                         : NULL;
    return replacement && object_define(asker, "Py_IsInitialized", NULL) ? replacement : NULL;
}
