#include "process/image/guests.h"

#include "core/heap/segments.h"
#include "core/memory.h"
#include "core/system/error_text.h"
#include "process/image/description.h"
#include "process/image/executables.h"
#include "process/image/image.h"
#include "process/image/mapping.h"
#include "process/image/memory_files.h"
#include "process/image/relocations.h"
#include "process/image/thread_locals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct guest {
    char *const *description;
    const char **paths; /* of its scope; the executable's is that of its file in memory */
    size_t path_count;
    ElfW(Phdr) thread_locals;
};

static bool refuse(const struct guest *guest, char *why)
{
    fprintf(stderr, "shmemu: cannot run %s in one job with %s: %s\n",
            guest->description[DESCRIBED_PATH], job.executable_paths[0], why);
    free(why);
    return false;
}

static bool refuse_as_loader(const struct guest *guest)
{
    const char *why = dlerror();
    const char *help = strstr(why, "static TLS")
                           ? "\n  help: set GLIBC_TUNABLES=glibc.rtld.optional_static_tls=BYTES, "
                             "with room for that library's thread-local variables"
                           : "";
    return refuse(guest, format_text("%s%s", why, help));
}

/* The loader takes a name that it has seen for the same file, so each is spelled differently. A
 * debugger opens it too, and is not `self`. */
static char *name_of_descriptor(int file)
{
    static char *folder;
    char *longer = folder ? format_text("%s/", folder) : format_text("/proc/%d/fd/", getpid());
    free(folder);
    folder = longer;
    return format_text("%s%d", folder, file);
}

/* A sanitizer's dlopen refuses RTLD_DEEPBIND. */
static struct link_map *open_map(const char *path, int mode)
{
    __typeof__(&dlopen) open_in_libc =
        (__typeof__(&dlopen))object_define(libc_object, "dlopen", NULL);
    void *handle = open_in_libc(path, RTLD_LAZY | mode);
    struct link_map *map = NULL;
    if (handle)
        dlinfo(handle, RTLD_DI_LINKMAP, &map);
    return map;
}

static void add_path(struct guest *guest, const char *path)
{
    guest->paths = reallocate(guest->paths, guest->path_count + 1, sizeof *guest->paths);
    guest->paths[guest->path_count++] = path;
}

/* What exists once is this process's, even if the guest has found it in another folder. */
static const struct elf_object *counterpart_of(const char *marked_path)
{
    const char *name = basename(marked_path + 1);
    if (*marked_path == MARK_RUNTIME)
        return object_at(&objects);
    FOR_EACH_OBJECT(object)
        if (object->role != ROLE_PRIVATE &&
            (!strcmp(object->soname, name) || !strcmp(basename(object->loaded.dlpi_name), name)))
            return object;
    return NULL;
}

static bool add_library(struct guest *guest, const char *marked_path)
{
    const char *path = marked_path + 1;
    const struct elf_object *own =
        *marked_path == MARK_PRIVATE ? NULL : counterpart_of(marked_path);
    if (!own && *marked_path == MARK_FROM_START)
        return refuse(guest, format_text("only the former has %s, which must serve the whole job\n"
                                         "  help: build both with the same sanitizer or allocator",
                                         basename(path)));
    /* By itself, so that it binds to none of the guest's originals. */
    if (!own && *marked_path == MARK_SHARED && !open_map(path, RTLD_LOCAL))
        return refuse_as_loader(guest);
    add_path(guest, own ? own->loaded.dlpi_name : path);
    return true;
}

/* This process's allocator and tools serve the guest too, as if they were preloaded. */
static bool list_libraries(struct guest *guest)
{
    FOR_EACH_OBJECT(object)
        if (!object->is_late && object_must_come_first(object))
            add_path(guest, object->loaded.dlpi_name);
    for (char *const *word = guest->description + DESCRIBED_LIBRARIES; *word; word++)
        if (!add_library(guest, *word))
            return false;
    return true;
}

static void hold_back(void)
{
    objects_find();
    image_hold_back();
}

/* Global, so that the loader can relocate a library that the guest opens and that uses its names.
 * Deeply bound, so that the loader picks the guest's own thread-local variables. */
static bool load_group(const struct guest *guest)
{
    int file = memory_file_of_group(guest->paths, guest->path_count,
                                    guest->description[DESCRIBED_SEARCH_PATH], hold_back);
    if (file < 0)
        return refuse(guest, format_text("%s", error_text(errno)));
    char *name = name_of_descriptor(file);
    struct link_map *map = open_map(name, RTLD_GLOBAL | RTLD_DEEPBIND);
    free(name);
    close(file);
    if (!map)
        return refuse_as_loader(guest);
    map->l_name[0] = '\0'; /* debuggers and sanitizers then pass over it */
    return true;
}

/* A library that was linked by a relative path is needed by that path. */
static bool load_group_from_folder(const struct guest *guest)
{
    const char *folder = guest->description[DESCRIBED_WORKING_FOLDER];
    int own = *folder ? open(".", O_PATH | O_CLOEXEC) : -1;
    bool has_moved = own >= 0 && chdir(folder) == 0;
    bool is_loaded = load_group(guest);
    if (has_moved && fchdir(own) != 0)
        is_loaded = refuse(guest, format_text("%s", error_text(errno)));
    if (own >= 0)
        close(own);
    return is_loaded;
}

static bool restore_thread_locals(const struct elf_object *object, const ElfW(Phdr) * header)
{
    if (header->p_type != PT_TLS)
        return true;
    char *place = (char *)object_segment(object, PT_TLS);
    char *page = (char *)page_floor((uintptr_t)place);
    size_t size = (size_t)(place - page) + sizeof *header;
    bool is_code = object_has(object, (size_t)(place - object->base), 1, PF_X);
    if (mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(place, header, sizeof *header);
    return !is_code || mprotect(page, size, PROT_READ | PROT_EXEC) == 0;
}

/* From here on the executable goes by the name of its real file, which has its debug sections. */
static bool adopt(const struct guest *guest)
{
    struct executable *executable = executables_add();
    executable->main = strtoul(guest->description[DESCRIBED_MAIN], NULL, 16);
    for (size_t index = 0; index < guest->path_count; index++) {
        struct link_map *map = open_map(guest->paths[index], RTLD_NOLOAD);
        struct elf_object *object = map ? object_at(map->l_ld) : NULL;
        if (!object)
            return refuse(guest, format_text("%s cannot be copied", guest->paths[index]));
        if (!index) {
            executable->object = object;
            map->l_name = format_text("%s", guest->description[DESCRIBED_PATH]);
            object->loaded.dlpi_name = job.executable_paths[executable->number] = map->l_name;
        }
        if (!object_list_has(&executable->scope, object))
            object_list_add(&executable->scope, object);
    }
    if (!restore_thread_locals(executable->object, &guest->thread_locals))
        return refuse(guest, format_text("%s", error_text(errno)));
    return thread_locals_place(executable->object) ||
           refuse(guest, format_text("%s", "its thread-local variables do not fit where the latter "
                                           "has its own\n"
                                           "  help: run both under the same tools, and build both "
                                           "with the same sanitizers and alignments"));
}

static bool load_guest(char *const *description)
{
    struct guest guest = {.description = description};
    if (job.executable_count == MAX_EXECUTABLES)
        return refuse(&guest, format_text("a job has at most %d executables", MAX_EXECUTABLES));
    int file = memory_file_of_executable(description[DESCRIBED_PATH], &guest.thread_locals);
    if (file < 0)
        return refuse(&guest, format_text("%s", error_text(errno)));
    char *name = name_of_descriptor(file);
    add_path(&guest, name);
    bool is_loaded = list_libraries(&guest) && load_group_from_folder(&guest) && adopt(&guest);
    close(file);
    free(name);
    free(guest.paths);
    return is_loaded;
}

/* The same libraries may have been found by different search paths. */
static bool is_same(char *const *one, char *const *other)
{
    for (size_t index = 0; one[index] || other[index]; index++) {
        if (index == DESCRIBED_SEARCH_PATH || index == DESCRIBED_WORKING_FOLDER)
            continue;
        if (!one[index] || !other[index] || strcmp(one[index], other[index]) != 0)
            return false;
    }
    return true;
}

bool guests_load(char *const *(*description_of)(int pe))
{
    static const char *paths[MAX_EXECUTABLES];
    static char *const *descriptions[MAX_EXECUTABLES];
    descriptions[0] = description_make();
    paths[0] = descriptions[0][DESCRIBED_PATH];
    job.executable_paths = paths;
    for (int pe = 0; pe < job.npes; pe++) {
        int number = 0;
        while (number < job.executable_count && !is_same(descriptions[number], description_of(pe)))
            number++;
        if (number == job.executable_count && !load_guest(description_of(pe)))
            return false;
        descriptions[number] = number ? description_of(pe) : descriptions[0];
        job.pes[pe].executable = number;
    }
    return true;
}
