/* The loader does not know a caller in a copy. It would also give the originals, and see what other
 * PEs have opened. */
#include "process/dlopen/lookup.h"

#include "process/dlopen/failures.h"
#include "process/dlopen/uses.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/relocations.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <utlist.h>

/* These give the originals, or NULL. The version may be NULL. */
static void *define_in(void *handle, const char *name, const char *version)
{
    return version ? dlvsym(handle, name, version) : dlsym(handle, name);
}

static void *define_global(const char *name, const char *version)
{
    void *found = executable_define(own_executable(), NULL, name, version);
    if (found)
        return found;
    const struct library_use *use;
    DL_FOREACH(*own_uses(), use)
        if (use->is_global && (found = object_define(use->object, name, version)))
            return found;
    found = define_in(RTLD_DEFAULT, name, version);
    const struct elf_object *definer = object_at(found);
    return definer && definer->role == ROLE_PRIVATE ? NULL : found;
}

/* In the PE's global scope, and then in what the asker was opened with. */
static void *define_for(const struct elf_object *asker, const char *name, const char *version)
{
    uses_lock();
    void *found = define_global(name, version);
    if (!found && is_open(asker))
        found = define_in(own_use(asker)->handle, name, version);
    uses_unlock();
    return found;
}

/* Another PE's RTLD_GLOBAL must not decide for this one. */
void lookup_loose_symbols(const struct elf_object *object)
{
    size_t count;
    const struct loose_symbol *symbols = fixups_loose_symbols(object, &count);
    for (const struct loose_symbol *symbol = symbols; count--; symbol++) {
        void **place = (void **)(void *)(copy_base(object, this_pe->number) + symbol->place);
        const struct elf_object *definer = object_at(original_of(*place));
        bool is_bound = definer != object && is_open(definer);
        void *found = is_bound ? NULL : define_for(object, symbol->name, NULL);
        if (found)
            *place = (char *)copy_of(found, this_pe->number) + symbol->addend;
        if (found ? object_at(found) != object : is_bound)
            uses_pin(object_at(original_of(*place)));
    }
}

const char *lookup_undefined(const struct elf_object *object, const struct object_list *needed,
                             void *handle, int mode)
{
    bool binds_now = mode & RTLD_NOW || object_value(object, DT_FLAGS_1) & DF_1_NOW ||
                     object_value(object, DT_FLAGS) & DF_BIND_NOW;
    size_t count;
    for (const struct loose_symbol *symbol = fixups_loose_symbols(object, &count); count--;
         symbol++) {
        const struct elf_object *definer = symbol->definer;
        bool is_at_hand =
            definer && (definer->role != ROLE_PRIVATE || object_list_has(needed, definer));
        if (!symbol->is_optional && (binds_now || !symbol->is_call) && !is_at_hand &&
            !define_global(symbol->name, NULL) && !define_in(handle, symbol->name, NULL))
            return symbol->name;
    }
    return NULL;
}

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

static void *define_by_handle(const struct elf_object *caller, void *handle, const char *name,
                              const char *version)
{
    if (handle == RTLD_NEXT)
        return define_next(caller, name, version);
    if (!is_global_scope(handle))
        return define_in(handle, name, version);
    return define_for(handle == RTLD_DEFAULT ? caller : own_executable()->object, name, version);
}

static void *look_up(const void *return_address, void *handle, const char *name,
                     const char *version)
{
    const struct elf_object *caller = object_at(original_of(return_address));
    failure_forget();
    if (!has_own_state())
        return define_in(handle, name, version);
    void *found =
        define_by_handle(caller ? caller : own_executable()->object, handle, name, version);
    if (!found) {
        /* For libc's own message. What it finds is another PE's, or comes before the caller. */
        if (define_in(handle, name, version))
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
