#include "process/dlopen/uses.h"

#include "core/memory.h"
#include "process/image/copies.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static struct uses {
    pthread_mutex_t lock;
    struct library_use *open;
} * by_pe;

void uses_prepare(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
    for (int pe = 0; pe < job.npes; pe++)
        by_pe[pe].lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

void uses_lock(void)
{
    pthread_mutex_lock(&by_pe[this_pe->number].lock);
}

void uses_unlock(void)
{
    pthread_mutex_unlock(&by_pe[this_pe->number].lock);
}

struct library_use **own_uses(void)
{
    return &by_pe[this_pe->number].open;
}

struct library_use *own_use(const struct elf_object *object)
{
    return &object->copies->uses[this_pe->number];
}

bool is_linked(const struct elf_object *object)
{
    return executable_has(own_executable(), object);
}

bool is_open(const struct elf_object *object)
{
    bool is_copied = object && object->copies && object->copies->uses;
    return is_copied && own_use(object)->count;
}

const struct elf_object *open_by_name(const char *soname)
{
    const struct library_use *use;
    DL_FOREACH(*own_uses(), use)
        if (*soname && strcmp(use->object->soname, soname) == 0)
            return use->object;
    return NULL;
}

/* Of two libraries with one name, it is the one that the PE's executable has. */
static bool needs_from_dlopen(const struct elf_object *object, const struct elf_object *library)
{
    if (is_linked(library) || !object_needs(object, library))
        return false;
    const struct object_list *scope = &own_executable()->scope;
    for (size_t index = 0; *library->soname && index < scope->count; index++)
        if (strcmp(scope->items[index]->soname, library->soname) == 0)
            return false;
    return true;
}

static void visit_needed(struct elf_object *object, struct object_list *seen,
                         struct object_list *order)
{
    if (!object || is_linked(object) || object->role != ROLE_PRIVATE ||
        object_list_has(seen, object))
        return;
    object_list_add(seen, object);
    FOR_EACH_OBJECT(library)
        if (needs_from_dlopen(object, library))
            visit_needed(library, seen, order);
    object_list_add(order, object);
}

struct object_list list_needed(struct elf_object *object)
{
    struct object_list seen = {0}, order = {0};
    visit_needed(object, &seen, &order);
    free(seen.items);
    return order;
}

void uses_pin(struct elf_object *object)
{
    if (!is_open(object) || own_use(object)->is_pinned)
        return;
    own_use(object)->is_pinned = true;
    void *handle = dlopen(object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    struct object_list needed = list_needed(object);
    for (size_t index = 0; index < needed.count; index++) {
        own_use(needed.items[index])->count++;
        own_use(needed.items[index])->handle = handle;
    }
    free(needed.items);
}
