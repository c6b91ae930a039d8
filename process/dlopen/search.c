/* The loader takes the run path and $ORIGIN from whoever calls dlopen, and that is now this
 * library. It also takes a name that it has seen for the same file, though another PE may mean
 * another. */
#include "process/dlopen/search.h"

#include "core/memory.h"
#include "process/dlopen/failures.h"
#include "process/dlopen/library_path.h"
#include "process/dlopen/uses.h"
#include "process/image/copies.h"
#include "process/image/executables.h"
#include "process/image/mapping.h"
#include "process/image/stand_ins.h"
#include "process/io/paths.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *with_origin(const struct elf_object *caller, const char *name)
{
    static const char *const spellings[] = {"$ORIGIN/", "${ORIGIN}/"};
    for (size_t index = 0; index < COUNT_OF(spellings); index++) {
        size_t length = strlen(spellings[index]);
        if (strncmp(name, spellings[index], length) != 0)
            continue;
        char *own =
            caller == objects ? mapping_path(caller) : format_text("%s", caller->loaded.dlpi_name);
        char *path = format_text("%.*s%s", (int)(basename(own) - own), own, name + length);
        free(own);
        return path;
    }
    char *folder = *name == '/' ? NULL : get_current_dir_name();
    char *path = folder ? format_text("%s/%s", folder, name)
                        : format_text("%s", path_for_pe(name, (char[OWN_PATH_SIZE]){0}));
    free(folder);
    return path;
}

static bool names_another_file(const char *path, const struct stat *file)
{
    FOR_EACH_OBJECT(object)
        if (object->is_late && object->copies && !strcmp(object->loaded.dlpi_name, path))
            return object->copies->device != file->st_dev || object->copies->inode != file->st_ino;
    return false;
}

/* Takes the path over. */
static void *open_path(char *path, int mode, library_loader *load)
{
    struct stat file;
    while (stat(path, &file) == 0 && names_another_file(path, &file)) {
        char *respelled = format_text("/.%s", path);
        free(path);
        path = respelled;
    }
    void *handle = load(path, mode);
    free(path);
    return handle;
}

/* The folders that both lists end with are left to the loader, which puts its cache among them. */
static char *find_in_run_path(const struct elf_object *caller, const char *name)
{
    Dl_serinfo *wanted = object_search_folders(caller),
               *ours = object_search_folders(object_at(&objects));
    const Dl_serpath *folders = wanted->dls_serpath, *our_folders = ours->dls_serpath;
    size_t count = wanted->dls_cnt;
    for (size_t rest = ours->dls_cnt;
         count && rest && !strcmp(folders[count - 1].dls_name, our_folders[rest - 1].dls_name);
         rest--)
        count--;
    char *path = NULL;
    for (size_t index = 0; !path && index < count; index++) {
        path = format_text("%s/%s", folders[index].dls_name, name);
        if (access(path, F_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(ours);
    free(wanted);
    return path;
}

static const struct elf_object *loaded_by_name(const char *name)
{
    FOR_EACH_OBJECT(object)
        if (strcmp(object_needed_as(object), name) == 0)
            return object;
    return NULL;
}

/* Another executable may have a different library of that name. */
static const struct elf_object *linked_library(const char *name)
{
    const struct object_list *scope = &own_executable()->scope;
    for (size_t index = 0; index < scope->count; index++)
        if (strcmp(scope->items[index]->soname, name) == 0)
            return scope->items[index];
    return NULL;
}

void *search_and_open(const struct elf_object *caller, const char *name, int mode,
                      library_loader *load)
{
    if (strchr(name, '/'))
        return open_path(with_origin(caller, name), mode, load);
    const struct elf_object *own = linked_library(name);
    if (own)
        return load(own->loaded.dlpi_name, mode);
    const struct elf_object *namesake = loaded_by_name(name);
    if (namesake && (namesake->role != ROLE_PRIVATE || object_is_stand_in(namesake)))
        return load(name, mode);
    bool is_doubtful =
        namesake ? !is_linked(namesake) && !is_open(namesake) : library_path_differs();
    char *found = is_doubtful ? library_path_find(caller, name, &(bool){false})
                              : find_in_run_path(caller, name);
    if (is_doubtful && !found) {
        failure_note_missing(name);
        return NULL;
    }
    void *handle = found ? open_path(with_origin(caller, found), mode, load) : load(name, mode);
    free(found);
    return handle;
}
