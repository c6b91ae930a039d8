#include "process/dlopen/originals.h"

#include "process/image/announce.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/image.h"
#include "process/image/valgrind.h"
#include "process/io/errands.h"
#include "process/libc/interposers.h"
#include "process/start.h"
#include "process/state.h"

#include <string.h>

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
void *original_load(const char *path, int mode)
{
    struct loading loading = {path, mode, NULL};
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
