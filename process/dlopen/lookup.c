/* dlsym for a caller in a copy, which the loader does not know and would give the originals. */
#include "process/dlopen/libraries.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/relocations.h"
#include "process/libc/replacement.h"
#include "process/state.h"

/* After a library that dlopen has loaded come those that it needs. */
static void *define_next(const struct elf_object *caller, const char *name, const char *version)
{
    void *found = executable_define(own_executable(), caller, name, version);
    FOR_EACH_OBJECT(library)
        if (!found && !executable_has(own_executable(), caller) && object_needs(caller, library))
            found = object_define(library, name, version);
    return found;
}

static bool is_global_scope(void *handle)
{
    const struct link_map *map;
    return handle == RTLD_DEFAULT ||
           (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == objects->dynamic);
}

static void *define_for(const struct elf_object *caller, void *handle, const char *name,
                        const char *version)
{
    if (handle == RTLD_NEXT)
        return define_next(caller, name, version);
    if (!is_global_scope(handle))
        return libraries_define_in(handle, name, version);
    return libraries_define(handle == RTLD_DEFAULT ? caller : own_executable()->object, name,
                            version);
}

static void *look_up(const void *return_address, void *handle, const char *name,
                     const char *version)
{
    const struct elf_object *caller = object_at(original_of(return_address));
    if (!has_own_state())
        return libraries_define_in(handle, name, version);
    void *found = define_for(caller ? caller : own_executable()->object, handle, name, version);
    if (!found) {
        /* For libc's own message. What it finds is another PE's, or comes before the caller. */
        if (libraries_define_in(handle, name, version))
            (void)dlsym(RTLD_DEFAULT, "");
        return NULL;
    }
    struct binding binding = fixups_binder->bind(own_executable(), NULL, name, found);
    dlerror();
    return binding.is_shared ? binding.address : copy_of(binding.address, this_pe->number);
}

static void *own_dlsym(void *handle, const char *name)
{
    return look_up(__builtin_return_address(0), handle, name, NULL);
}

static void *own_dlvsym(void *handle, const char *name, const char *version)
{
    return look_up(__builtin_return_address(0), handle, name, version);
}

const struct replacement lookup_replacements[] = {
    REPLACE(dlsym, own_dlsym),
    REPLACE(dlvsym, own_dlvsym),
    {0},
};
