#include "process/image/description.h"

#include "core/memory.h"
#include "core/system/preload.h"
#include "process/image/executables.h"
#include "process/image/mapping.h"
#include "process/image/thread_locals.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum library_mark mark_of(const struct elf_object *library)
{
    if (library == object_at(&objects))
        return MARK_RUNTIME;
    if (object_must_come_first(library))
        return MARK_FROM_START;
    return library->role == ROLE_PRIVATE ? MARK_PRIVATE : MARK_SHARED;
}

/* Valgrind's own and the sentry are no part of the program. */
static bool is_described(const struct elf_object *object)
{
    return object != objects && !object->is_late && !object_is_named(object, "vgpreload_") &&
           !object_is_named(object, SENTRY_LIBRARY);
}

static char *search_path(void)
{
    Dl_serinfo *folders = object_search_folders(objects);
    const Dl_serpath *folder = folders->dls_serpath;
    char *path = format_text("%s", "");
    for (size_t index = 0; index < folders->dls_cnt; index++) {
        char *longer = format_text("%s%s%s", path, index ? ":" : "", folder[index].dls_name);
        free(path);
        path = longer;
    }
    free(folders);
    return path;
}

char **description_make(void)
{
    size_t count = DESCRIBED_LIBRARIES;
    bool has_relative_name = false;
    char **words = allocate(count + 1, sizeof *words);
    FOR_EACH_OBJECT(library) {
        if (!is_described(library))
            continue;
        char *path = mapping_path(library);
        words = reallocate(words, count + 2, sizeof *words);
        words[count++] = format_text("%c%s", mark_of(library), path);
        free(path);
        has_relative_name |= *library->loaded.dlpi_name != '/';
    }
    words[count] = NULL;
    char *folder = has_relative_name ? getcwd(NULL, 0) : NULL;
    words[DESCRIBED_PATH] = mapping_path(objects);
    words[DESCRIBED_MAIN] = format_text("%zx", executables->main);
    words[DESCRIBED_SEARCH_PATH] = search_path();
    words[DESCRIBED_WORKING_FOLDER] = folder ? folder : format_text("%s", "");
    return words;
}

void description_free(char **description)
{
    for (char **word = description; word && *word; word++)
        free(*word);
    free(description);
}

uint64_t description_fitness_as_host(void)
{
    enum { FIRST_LIBRARY_SHIFT = 56 };
    uint64_t fitness = thread_locals_extent(objects);
    FOR_EACH_OBJECT(library)
        if (is_described(library) && object_must_come_first(library))
            fitness += (uint64_t)1 << FIRST_LIBRARY_SHIFT;
    return fitness;
}
