/* The real dlopen finds, maps and relocates a library once, and that original never runs. Each PE
 * that opens it gets a copy, and runs the constructors there. */
#include "process/dlopen/libraries.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "process/dlopen/hazards.h"
#include "process/dlopen/search.h"
#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/image.h"
#include "process/image/relocations.h"
#include "process/image/stand_ins.h"
#include "process/image/valgrind.h"
#include "process/io/errands.h"
#include "process/libc/glibc.h"
#include "process/libc/interposers.h"
#include "process/libc/replacement.h"
#include "process/start.h"
#include "process/state.h"

#include <stdlib.h>
#include <string.h>
#include <utarray.h>
#include <utlist.h>

/* One PE's side of such a library. */
struct library_use {
    const struct elf_object *object;
    void *handle; /* of the dlopen that brought it in; it finds what the library itself may use */
    int count;    /* of the open handles that need it */
    bool is_global, is_pinned;
    struct library_use *prev, *next;
};

struct libraries {
    pthread_mutex_t lock;     /* held while constructors run, as the loader's is */
    struct library_use *open; /* in the order of their constructors */
};

static struct libraries *by_pe;
static const UT_icd object_type = {.sz = sizeof(struct elf_object *)};

/* Over the list of objects and their copies. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_loading;

void libraries_lock(void)
{
    pthread_mutex_lock(&lock);
}

void libraries_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void libraries_prepare(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
    for (int pe = 0; pe < job.npes; pe++)
        by_pe[pe].lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static struct libraries *own_libraries(void)
{
    return &by_pe[this_pe->number];
}

void shmemu_process_note_library(const void *caller)
{
    if (!is_loading && job_pid && !object_at(original_of(caller)))
        interposers_bypass_at(caller); /* a plugin of the runtime's, or a module of libc's */
    if (!is_loading)
        return;
    is_loading = false;
    objects_find();
    image_hold_back();
}

/* The start files give every library an _init that calls this, if anybody defines it. That is after
 * all the new objects are relocated, and before the first constructor. */
EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    shmemu_process_note_library(__builtin_return_address(0));
}

static struct library_use *own_use(const struct elf_object *object)
{
    return &object->copies->uses[this_pe->number];
}

static bool is_linked(const struct elf_object *object)
{
    return executable_has(own_executable(), object);
}

static bool is_open(const struct elf_object *object)
{
    bool is_copied = object && object->copies && object->copies->uses;
    return is_copied && own_use(object)->count;
}

static const struct elf_object *open_by_name(const char *soname)
{
    const struct library_use *use;
    DL_FOREACH(own_libraries()->open, use)
        if (*soname && strcmp(use->object->soname, soname) == 0)
            return use->object;
    return NULL;
}

static struct elf_object *object_of_handle(void *handle)
{
    const struct link_map *map;
    return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? object_at(map->l_ld) : NULL;
}

static struct elf_object *element(const UT_array *list, size_t index)
{
    return ((struct elf_object **)(void *)list->d)[index];
}

static bool includes(const UT_array *list, const struct elf_object *object)
{
    for (size_t index = 0; index < utarray_len(list); index++)
        if (element(list, index) == object)
            return true;
    return false;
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

static void visit_needed(struct elf_object *object, UT_array *seen, UT_array *order)
{
    if (!object || is_linked(object) || object->role != ROLE_PRIVATE || includes(seen, object))
        return;
    utarray_push_back(seen, &object);
    FOR_EACH_OBJECT(library)
        if (needs_from_dlopen(object, library))
            visit_needed(library, seen, order);
    utarray_push_back(order, &object);
}

/* The object and all that it needs, bar what the PE began with; a library before its users. */
static UT_array *list_needed(struct elf_object *object)
{
    UT_array *seen, *order;
    utarray_new(seen, &object_type);
    utarray_new(order, &object_type);
    visit_needed(object, seen, order);
    utarray_free(seen);
    return order;
}

static void prepare_copies(const UT_array *needed, void *handle, int mode)
{
    for (size_t index = 0; index < utarray_len(needed); index++) {
        struct elf_object *object = element(needed, index);
        if (!image_admit(own_executable(), object))
            job_end(STATUS_REFUSED);
    }
    for (size_t index = 0; index < utarray_len(needed); index++) {
        const struct elf_object *object = element(needed, index);
        if (object->copies->fixups[this_pe->executable])
            continue;
        fixups_note(object, own_executable(), mode & RTLD_DEEPBIND ? handle : RTLD_DEFAULT,
                    mode & RTLD_DEEPBIND ? RTLD_DEFAULT : handle);
        if (!object->copies->uses)
            object->copies->uses = allocate((size_t)job.npes, sizeof(struct library_use));
    }
}

/* It stays open to the PE's end, with all that it needs. */
static void pin(struct elf_object *object)
{
    if (!is_open(object) || own_use(object)->is_pinned)
        return;
    own_use(object)->is_pinned = true;
    void *handle = dlopen(object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    UT_array *needed = list_needed(object);
    for (size_t index = 0; index < utarray_len(needed); index++) {
        own_use(element(needed, index))->count++;
        own_use(element(needed, index))->handle = handle;
    }
    utarray_free(needed);
}

void *libraries_define_in(void *handle, const char *name, const char *version)
{
    return version ? dlvsym(handle, name, version) : dlsym(handle, name);
}

static void *define_global(const char *name, const char *version)
{
    void *found = executable_define(own_executable(), NULL, name, version);
    if (found)
        return found;
    const struct library_use *use;
    DL_FOREACH(own_libraries()->open, use)
        if (use->is_global && (found = object_define(use->object, name, version)))
            return found;
    found = libraries_define_in(RTLD_DEFAULT, name, version);
    const struct elf_object *definer = object_at(found);
    return definer && definer->role == ROLE_PRIVATE ? NULL : found;
}

void *libraries_define(const struct elf_object *asker, const char *name, const char *version)
{
    pthread_mutex_lock(&own_libraries()->lock);
    void *found = define_global(name, version);
    if (!found && is_open(asker))
        found = libraries_define_in(own_use(asker)->handle, name, version);
    pthread_mutex_unlock(&own_libraries()->lock);
    return found;
}

/* Another PE's RTLD_GLOBAL must not decide for this one. */
static void bind_loose_symbols(const struct elf_object *object)
{
    size_t count;
    const struct loose_symbol *symbols = fixups_loose_symbols(object, &count);
    for (const struct loose_symbol *symbol = symbols; count--; symbol++) {
        void **place = (void **)(void *)(copy_base(object, this_pe->number) + symbol->place);
        const struct elf_object *definer = object_at(original_of(*place));
        bool is_bound = definer != object && is_open(definer);
        void *found = is_bound ? NULL : libraries_define(object, symbol->name, NULL);
        if (found)
            *place = (char *)copy_of(found, this_pe->number) + symbol->addend;
        if (found ? object_at(found) != object : is_bound)
            pin(object_at(original_of(*place)));
    }
}

/* Valgrind finds the name of a mapped file among the first thread's descriptors. */
static bool needs_jobs_descriptors(const char *path)
{
    return valgrind_is_running() && strncmp(path, "/proc/", strlen("/proc/")) != 0;
}

struct mapping_request {
    const struct elf_object *object;
    int pe;
    bool is_mapped;
};

static void map(void *argument)
{
    struct mapping_request *request = argument;
    request->is_mapped = copies_map(request->object, request->pe, request->pe + 1);
}

static bool map_own_copy(const struct elf_object *object)
{
    struct mapping_request request = {object, this_pe->number, false};
    if (needs_jobs_descriptors(object->copies->path))
        errands_run(map, &request);
    else
        map(&request);
    return request.is_mapped;
}

/* Returns those that are new to the PE, and have yet to be constructed. */
static UT_array *take_up(struct elf_object *root, void *handle, int mode)
{
    UT_array *needed = list_needed(root), *fresh;
    utarray_new(fresh, &object_type);
    prepare_copies(needed, handle, mode);
    for (size_t index = 0; index < utarray_len(needed); index++) {
        struct elf_object *object = element(needed, index);
        struct library_use *use = own_use(object);
        if (!use->count) {
            bool is_announced = copy_is_mapped(object, this_pe->number);
            if (!map_own_copy(object))
                job_end(STATUS_REFUSED);
            if (is_announced)
                fixups_note_reopening(object);
            else
                announce_copy(object, this_pe->number);
            fixups_apply(object, this_pe->number);
            *use = (struct library_use){.object = object, .handle = handle};
            DL_APPEND(own_libraries()->open, use);
            utarray_push_back(fresh, &object);
        }
        use->count++;
        use->is_global |= (mode & RTLD_GLOBAL) != 0;
    }
    FOR_EACH_OBJECT(object)
        if (object->copies && (is_linked(object) || is_open(object)) &&
            (mode & RTLD_GLOBAL || includes(fresh, object)))
            bind_loose_symbols(object);
    for (size_t index = 0; index < utarray_len(fresh); index++)
        if (fixups_show_resident(element(fresh, index)))
            pin(element(fresh, index));
    if (mode & RTLD_NODELETE)
        pin(root);
    if (utarray_len(fresh))
        announce_changes();
    utarray_free(needed);
    return fresh;
}

struct loading {
    const char *path;
    int mode;
    void *handle;
};

static void load(void *argument)
{
    struct loading *loading = argument;
    is_loading = true;
    loading->handle = dlopen(loading->path, loading->mode);
    is_loading = false;
}

/* A failure is repeated on the PE's thread, whose dlerror is to tell of it. */
static void *load_original(const char *path, int mode)
{
    struct loading loading = {path, mode, NULL};
    if (needs_jobs_descriptors(path))
        errands_run(load, &loading);
    if (!loading.handle)
        load(&loading);
    return loading.handle;
}

static void *open_original(const struct elf_object *caller, const char *name, int mode,
                           struct finding **warning)
{
    stand_ins_load(load_original);
    const struct elf_object *own = open_by_name(name);
    void *handle = own ? load_original(own->loaded.dlpi_name, mode)
                       : search_and_open(caller, name, mode, load_original);
    if (!handle)
        return NULL;
    bool has_run = !object_of_handle(handle);
    objects_find();
    *warning = has_run && object_of_handle(handle)
                   ? hazard_of_constructors(object_of_handle(handle))
                   : NULL;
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

static struct finding *find_namesake(struct elf_object *root, const struct elf_object *caller,
                                     const char *name)
{
    UT_array *needed = list_needed(is_open(root) ? NULL : root);
    struct object_list fresh = {0};
    for (size_t index = 0; index < utarray_len(needed); index++)
        if (!is_open(element(needed, index)))
            object_list_add(&fresh, element(needed, index));
    struct finding *finding = hazard_of_namesake(&fresh, caller, name, open_by_name);
    free(fresh.items);
    utarray_free(needed);
    return finding;
}

static void raise_at(const void *return_address, struct finding *finding,
                     void (*raise_it)(struct finding *))
{
    if (!finding || is_in_child())
        return;
    finding_site(finding, this_pe->number, (struct call){"dlopen", return_address});
    raise_it(finding);
}

static void *open_for(const void *return_address, const char *name, int mode)
{
    const struct elf_object *caller = object_at(original_of(return_address));
    if (!name || !*name || !has_own_state())
        return dlopen(name, mode);
    pthread_mutex_lock(&own_libraries()->lock);
    libraries_lock();
    caller = caller ? caller : own_executable()->object;
    struct finding *warning = NULL;
    void *handle = open_original(caller, name, mode, &warning);
    struct finding *error = handle ? find_namesake(object_of_handle(handle), caller, name) : NULL;
    UT_array *fresh = handle ? take_up(object_of_handle(handle), handle, mode) : NULL;
    libraries_unlock();
    raise_at(return_address, warning, finding_warn);
    raise_at(return_address, error, finding_stop_unless_suppressed);
    if (fresh) {
        dlerror();
        fixups_apply_thread_locals(this_pe->number);
        for (size_t index = 0; index < utarray_len(fresh); index++)
            run_constructors(element(fresh, index), own_state()->argv, *OWN_LIBC(environ));
        utarray_free(fresh);
    }
    pthread_mutex_unlock(&own_libraries()->lock);
    return handle;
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
        DL_DELETE(own_libraries()->open, use);
        use->prev = NULL;
        run_destructors(object);
    }
    use->count--;
}

static void release_copies(const struct elf_object *gone)
{
    for (int pe = 0; pe < job.npes; pe++)
        if (copy_is_mapped(gone, pe))
            announce_removal(gone, pe);
    announce_changes();
    copies_release(gone);
    fixups_free(gone);
}

static int close_original(void *handle)
{
    libraries_lock();
    copies_hold();
    const struct elf_object *before = objects_last_unloaded();
    int result = dlclose(handle);
    if (result == 0)
        objects_find();
    for (const struct elf_object *gone = objects_last_unloaded(); gone != before;
         gone = gone->next_unloaded) {
        if (gone->copies)
            release_copies(gone);
    }
    copies_let_go();
    libraries_unlock();
    return result;
}

/* A library that stays open gets a handle of its own, in place of one that is about to go. */
static void renew_handles(const void *closed)
{
    struct library_use *use;
    DL_FOREACH(own_libraries()->open, use) {
        if (use->handle != closed)
            continue;
        use->handle = dlopen(use->object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
        dlclose(use->handle);
    }
}

static int own_dlclose(void *handle)
{
    struct elf_object *root = handle && has_own_state() ? object_of_handle(handle) : NULL;
    if (!is_open(root))
        return dlclose(handle);
    pthread_mutex_lock(&own_libraries()->lock);
    libraries_lock();
    UT_array *needed = list_needed(root);
    libraries_unlock();
    for (size_t index = utarray_len(needed); index--;)
        put_down(element(needed, index));
    utarray_free(needed);
    if (!is_open(root))
        renew_handles(handle);
    int result = close_original(handle);
    pthread_mutex_unlock(&own_libraries()->lock);
    return result;
}

void libraries_run_destructors(void)
{
    struct libraries *libraries = own_libraries();
    pthread_mutex_lock(&libraries->lock);
    while (libraries->open) {
        struct library_use *last = libraries->open->prev;
        DL_DELETE(libraries->open, last);
        last->prev = NULL;
        last->count++; /* its code stays, whatever is closed from now on */
        run_destructors(last->object);
    }
    pthread_mutex_unlock(&libraries->lock);
}

const struct replacement library_replacements[] = {
    REPLACE(dlopen, own_dlopen),
    REPLACE(dlmopen, own_dlmopen),
    REPLACE(dlclose, own_dlclose),
    {0},
};
