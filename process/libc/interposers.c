#include "process/libc/interposers.h"

#include "process/image/relocations.h"
#include "process/image/symbol_table.h"
#include "process/libc/replacement.h"

#include <dlfcn.h>

/* libc itself uses another allocator if there is one, and the queries are our own. */
static const char *const kept[] = {"malloc", "calloc",          "realloc",
                                   "free",   "aligned_alloc",   "posix_memalign",
                                   "dladdr", "dl_iterate_phdr", "_dl_find_object"};

/* dlvsym passes over a definition that has no version. */
static void bypass(const struct elf_object *object, const struct relocation *relocation)
{
    bool is_call = relocation->kind == RELOCATION_CALL || relocation->kind == RELOCATION_POINTER;
    const struct elf_object *definer =
        is_call && relocation->symbol ? object_at(*relocation->place) : NULL;
    if (!definer || definer->role != ROLE_PRIVATE ||
        begins_with_any(relocation->name, kept, sizeof kept / sizeof *kept))
        return;
    const char *version = symbol_needed_version(object, relocation->number);
    void *own = version ? dlvsym(RTLD_DEFAULT, relocation->name, version) : NULL;
    if (object_at(own) != libc_object)
        return;
    object_unprotect(object);
    *relocation->place = own;
    object_protect(object);
}

void interposers_bypass(const struct elf_object *object)
{
    object_visit_symbols(object, bypass);
}

static int bypass_if_at(struct dl_phdr_info *loaded, size_t size, void *map)
{
    (void)size;
    if (loaded->dlpi_name != ((const struct link_map *)map)->l_name)
        return 0;
    struct elf_object object = object_read(loaded);
    if (object.dynamic)
        interposers_bypass(&object);
    return 1;
}

void interposers_bypass_at(const void *address)
{
    void *map;
    if (dladdr1(address, &(Dl_info){0}, &map, RTLD_DL_LINKMAP))
        dl_iterate_phdr(bypass_if_at, map);
}
