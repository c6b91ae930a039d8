/* dlopen and dlclose. Each PE that opens a library gets a copy, and runs the constructors there. */
#include "process/dlopen/libraries.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "process/dlopen/failures.h"
#include "process/dlopen/hazards.h"
#include "process/dlopen/lookup.h"
#include "process/dlopen/originals.h"
#include "process/dlopen/search.h"
#include "process/dlopen/uses.h"
#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/image.h"
#include "process/image/stand_ins.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <stdlib.h>
#include <utlist.h>

static void prepare_copies(const struct object_list *needed, void *handle, int mode)
{
    for (size_t index = 0; index < needed->count; index++) {
        struct elf_object *object = needed->items[index];
        if (!image_admit(own_executable(), object))
            job_end(STATUS_REFUSED);
    }
    for (size_t index = 0; index < needed->count; index++) {
        const struct elf_object *object = needed->items[index];
        if (object->copies->fixups[this_pe->executable])
            continue;
        fixups_note(object, own_executable(), mode & RTLD_DEEPBIND ? handle : RTLD_DEFAULT,
                    mode & RTLD_DEEPBIND ? RTLD_DEFAULT : handle);
        if (!object->copies->uses)
            object->copies->uses = allocate((size_t)job.npes, sizeof(struct library_use));
    }
}

/* Returns those that are new to the PE, and have yet to be constructed. */
static struct object_list take_up(struct elf_object *root, void *handle, int mode)
{
    struct object_list needed = list_needed(root), fresh = {0};
    for (size_t index = 0; index < needed.count; index++) {
        struct elf_object *object = needed.items[index];
        struct library_use *use = own_use(object);
        if (!use->count) {
            bool is_announced = copy_is_mapped(object, this_pe->number);
            if (!original_copy(object))
                job_end(STATUS_REFUSED);
            fixups_begin_thread_locals(object, is_announced);
            if (!is_announced)
                announce_copy(object, this_pe->number);
            fixups_apply(object, this_pe->number);
            *use = (struct library_use){.object = object, .handle = handle};
            DL_APPEND(*own_uses(), use);
            object_list_add(&fresh, object);
        }
        use->count++;
        use->is_global |= (mode & RTLD_GLOBAL) != 0;
    }
    FOR_EACH_OBJECT(object)
        if (object->copies && (is_linked(object) || is_open(object)) &&
            (mode & RTLD_GLOBAL || object_list_has(&fresh, object)))
            lookup_loose_symbols(object);
    for (size_t index = 0; index < fresh.count; index++)
        if (fixups_show_resident(fresh.items[index]))
            uses_pin(fresh.items[index]);
    if (mode & RTLD_NODELETE)
        uses_pin(root);
    if (fresh.count)
        announce_changes();
    free(needed.items);
    return fresh;
}

static void *open_original(const struct elf_object *caller, const char *name, int mode)
{
    stand_ins_load(original_load);
    const struct elf_object *own = open_by_name(name);
    void *handle = own ? original_load(own->loaded.dlpi_name, mode)
                       : search_and_open(caller, name, mode, original_load);
    if (!handle)
        return NULL;
    objects_find();
    image_hold_back();
    void *stand_in = stand_in_open(object_of_handle(handle), mode);
    if (stand_in) {
        dlclose(handle);
        objects_find();
        handle = stand_in;
    }
    const struct elf_object *root = object_of_handle(handle);
    bool is_anothers = root && !is_linked(root) && root->copies && !is_open(root);
    if (!(mode & RTLD_NOLOAD && is_anothers))
        return handle;
    dlclose(handle);
    return NULL;
}

/* The loader has seen what other PEs have opened, and what other executables define. Returns false,
 * with the reason for dlerror, if the dlopen would fail in a process. */
static bool admit(struct elf_object *root, void *handle, int mode, struct finding **error)
{
    struct object_list needed = list_needed(is_open(root) ? NULL : root), fresh = {0};
    for (size_t index = 0; index < needed.count; index++)
        if (!is_open(needed.items[index]))
            object_list_add(&fresh, needed.items[index]);
    struct hazard hazard = hazard_of_namesake(&fresh);
    bool is_admitted = !hazard.missing;
    *error = hazard.finding;
    if (hazard.missing)
        failure_note_missing(hazard.missing);
    else
        prepare_copies(&needed, handle, mode);
    for (size_t index = 0; is_admitted && !*error && index < fresh.count; index++) {
        const char *name = lookup_undefined(fresh.items[index], &needed, handle, mode);
        is_admitted = !name;
        if (name)
            failure_note(
                format_text("%s: undefined symbol: %s", object_name(fresh.items[index]), name));
    }
    free(fresh.items);
    free(needed.items);
    return is_admitted;
}

static void *open_for(const void *return_address, const char *name, int mode)
{
    const struct elf_object *caller = object_at(original_of(return_address));
    failure_forget();
    if (!name || !*name || !has_own_state())
        return dlopen(name, mode);
    uses_lock();
    originals_lock();
    struct finding *error = NULL;
    struct object_list fresh = {0};
    void *handle = open_original(caller ? caller : own_executable()->object, name, mode);
    bool is_admitted = handle && admit(object_of_handle(handle), handle, mode, &error);
    if (is_admitted)
        fresh = take_up(object_of_handle(handle), handle, mode);
    originals_unlock();
    if (error && !is_in_child()) {
        finding_site(error, this_pe->number, (struct call){"dlopen", return_address});
        finding_stop_unless_suppressed(error);
    }
    if (is_admitted) {
        dlerror();
        fixups_apply_thread_locals(this_pe->number);
        for (size_t index = 0; index < fresh.count; index++)
            run_constructors(fresh.items[index], own_state()->argv, *OWN_LIBC(environ));
        free(fresh.items);
    } else if (handle) {
        original_close(handle);
    }
    uses_unlock();
    return is_admitted ? handle : NULL;
}

static void *own_dlopen(const char *name, int mode)
{
    return open_for(__builtin_return_address(0), name, mode);
}

/* A new namespace has its own of everything as it is. */
static void *own_dlmopen(Lmid_t list, const char *name, int mode)
{
    return list == LM_ID_BASE ? open_for(__builtin_return_address(0), name, mode)
                              : dlmopen(list, name, mode);
}

/* The count falls last, since a destructor may look its own library up. */
static void put_down(const struct elf_object *object)
{
    struct library_use *use = own_use(object);
    if (use->count == 1 && use->prev) {
        DL_DELETE(*own_uses(), use);
        use->prev = NULL;
        run_destructors(object);
    }
    use->count--;
}

/* A library that stays open gets a handle of its own, in place of one that is about to go. */
static void renew_handles(const void *closed)
{
    struct library_use *use;
    DL_FOREACH(*own_uses(), use) {
        if (use->handle != closed)
            continue;
        use->handle = dlopen(use->object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
        dlclose(use->handle);
    }
}

static int own_dlclose(void *handle)
{
    struct elf_object *root = handle && has_own_state() ? object_of_handle(handle) : NULL;
    failure_forget();
    if (!is_open(root))
        return dlclose(handle);
    uses_lock();
    originals_lock();
    struct object_list needed = list_needed(root);
    originals_unlock();
    for (size_t index = needed.count; index--;)
        put_down(needed.items[index]);
    free(needed.items);
    if (!is_open(root))
        renew_handles(handle);
    int result = original_close(handle);
    uses_unlock();
    return result;
}

void libraries_run_destructors(void)
{
    uses_lock();
    while (*own_uses()) {
        struct library_use *last = (*own_uses())->prev;
        DL_DELETE(*own_uses(), last);
        last->prev = NULL;
        last->count++; /* its code stays, whatever is closed from now on */
        run_destructors(last->object);
    }
    uses_unlock();
}

const struct replacement library_replacements[] = {
    REPLACE(dlopen, own_dlopen),
    REPLACE(dlmopen, own_dlmopen),
    REPLACE(dlclose, own_dlclose),
    {0},
};
