/* dlsym for a caller in a copy, which the loader does not know and would give PE 0's symbols. */
#include "process/copies.h"
#include "process/replacements.h"
#include "process/state.h"

/* A library's handle also finds what the libraries that it needs define. */
static void *find_in(const struct object *object, const char *name)
{
    void *handle = dlopen(object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = dlsym(handle, name);
    dlclose(handle);
    return object_at(found) == object ? found : NULL;
}

static void *find_after(const struct object *caller, const char *name)
{
    for (const struct object *object = caller + 1; object < objects + object_count; object++) {
        void *found = find_in(object, name);
        if (found)
            return found;
    }
    return dlsym(RTLD_NEXT, name); /* one loaded later, or else libc's own error */
}

static void *own_dlsym(void *handle, const char *name)
{
    const struct object *caller = object_at(original_of(__builtin_return_address(0)));
    void *found = handle == RTLD_NEXT && caller ? find_after(caller, name) : dlsym(handle, name);
    const struct object *definer = object_at(found);
    void *replacement = definer && definer->role == ROLE_LIBC ? replacement_for(name) : NULL;
    return replacement ? replacement : copy_of(found, this_pe->number);
}

const struct replacement lookup_replacements[] = {
    REPLACE_IN(FOR_PRIVATE, dlsym, own_dlsym),
    {0},
};
