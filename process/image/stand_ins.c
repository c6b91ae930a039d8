#include "process/image/stand_ins.h"

#include "core/memory.h"
#include "core/system/preload.h"
#include "process/image/relocations.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const struct elf_object *runtime(void)
{
    return object_at(&objects);
}

bool object_is_stand_in(const struct elf_object *object)
{
    return strstr(object->loaded.dlpi_name, "/" STAND_IN_FOLDER "/");
}

void stand_ins_load(void *(*load)(const char *path, int mode))
{
    static bool is_done;
    if (is_done || !objects_include(TAKEOVER_LIBRARY))
        return;
    is_done = true;
    const char *own = runtime()->loaded.dlpi_name;
    char *folder = format_text("%.*s" STAND_IN_FOLDER, (int)(basename(own) - own), own);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (fnmatch(STAND_IN_PATTERN, entry->d_name, 0) != 0)
            continue;
        char *path = format_text("%s/%s", folder, entry->d_name);
        load(path, RTLD_LAZY);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

void *stand_in_open(const struct elf_object *library, int mode)
{
    if (!library || !*library->soname || object_is_stand_in(library))
        return NULL;
    FOR_EACH_OBJECT(object)
        if (object_is_stand_in(object) && strcmp(object->soname, library->soname) == 0)
            return dlopen(object->loaded.dlpi_name, mode);
    return NULL;
}
