#include "process/dlopen/originals.h"

#include "core/memory.h"
#include "process/dlopen/library_path.h"
#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/image.h"
#include "process/image/memory_files.h"
#include "process/image/valgrind.h"
#include "process/io/errands.h"
#include "process/libc/interposers.h"
#include "process/start.h"
#include "process/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_loading;

void originals_lock(void)
{
    pthread_mutex_lock(&lock);
}

void originals_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct elf_object *object_of_handle(void *handle)
{
    const struct link_map *map;
    return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? object_at(map->l_ld) : NULL;
}

static void hold_back(void)
{
    is_loading = false;
    objects_find();
    image_hold_back();
}

void shmemu_process_note_library(const void *caller)
{
    if (is_loading)
        hold_back();
    else if (job_pid && !object_at(original_of(caller)))
        interposers_bypass_at(caller); /* a plugin of the runtime's, or a module of libc's */
}

/* The start files give every library an _init that calls this, if anybody defines it. That is after
 * all the new objects are relocated, and before the first constructor. */
EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    shmemu_process_note_library(__builtin_return_address(0));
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

bool original_copy(const struct elf_object *object)
{
    struct mapping_request request = {object, this_pe->number, false};
    if (needs_jobs_descriptors(object->copies->path))
        errands_run(map, &request);
    else
        map(&request);
    return request.is_mapped;
}

struct loading {
    const char *path;
    const char *search_path; /* for what it needs */
    int mode;
    void *handle;
};

/* A library may lack the start files, so it is loaded as the need of a group, whose own
 * constructor comes first. Returns the group's handle, or NULL. */
static void *load_in_group(const char *path, const char *search_path, int mode)
{
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 ||
        file_size.rlim_cur < page_ceiling(1) + strlen(path) + strlen(search_path))
        return NULL;
    int file = memory_file_of_group(&path, 1, search_path, hold_back);
    if (file < 0)
        return NULL;
    /* A debugger opens it too. The loader knows files by name, and no program spells one so. */
    char *name = format_text("/proc/%d/fd/./%d", gettid(), file);
    void *group = dlopen(name, mode & (RTLD_BINDING_MASK | RTLD_DEEPBIND));
    free(name);
    close(file);
    return group;
}

/* The loader gives those that outlast their group a scope of only what they name themselves, unless
 * they have been opened. */
static void close_group(void *group, const struct elf_object *root)
{
    FOR_EACH_OBJECT(object) {
        bool is_new = root && object != root && object->batch == root->batch;
        void *handle = is_new ? dlopen(object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (handle)
            dlclose(handle);
    }
    dlclose(group);
}

/* The last dlopen is the one whose failure the program is told of. */
static void load(void *argument)
{
    struct loading *loading = argument;
    loading->handle = dlopen(loading->path, loading->mode | RTLD_NOLOAD);
    if (loading->handle || loading->mode & RTLD_NOLOAD)
        return;
    is_loading = true;
    void *group = load_in_group(loading->path, loading->search_path, loading->mode);
    loading->handle = dlopen(loading->path, loading->mode);
    is_loading = false;
    if (group)
        close_group(group, loading->handle ? object_of_handle(loading->handle) : NULL);
}

/* A failure is repeated on the PE's thread, whose dlerror is to tell of it. */
void *original_load(const char *path, int mode)
{
    struct loading loading = {path, library_path_differs() ? library_path_own() : "", mode, NULL};
    if (needs_jobs_descriptors(path))
        errands_run(load, &loading);
    if (!loading.handle)
        load(&loading);
    return loading.handle;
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

int original_close(void *handle)
{
    originals_lock();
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
    originals_unlock();
    return result;
}
