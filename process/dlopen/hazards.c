#include "process/dlopen/hazards.h"

#include "core/memory.h"
#include "process/dlopen/library_path.h"
#include "process/dlopen/uses.h"
#include "process/image/copies.h"
#include "process/image/stand_ins.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool have_same_bytes(FILE *one, FILE *other)
{
    struct stat first, second;
    if (fstat(fileno(one), &first) != 0 || fstat(fileno(other), &second) != 0 ||
        (first.st_dev == second.st_dev && first.st_ino == second.st_ino))
        return true;
    int byte;
    while ((byte = getc_unlocked(one)) == getc_unlocked(other))
        if (byte == EOF)
            return true;
    return false;
}

static const char *path_of(const struct elf_object *object)
{
    return object->copies ? object->copies->path : object->loaded.dlpi_name;
}

/* A build for this processor stands for the plain one beside it. */
static bool is_as_good(const struct elf_object *object, const char *path)
{
    FILE *one = fopen(path_of(object), "re"), *other = fopen(path, "re");
    bool is_same =
        !one || !other || strstr(path_of(object), "/glibc-hwcaps/") || have_same_bytes(one, other);
    if (one)
        fclose(one);
    if (other)
        fclose(other);
    return is_same;
}

static struct finding *describe(const struct elf_object *library, const char *wanted)
{
    struct finding *finding =
        finding_new(FINDING_SHARED_PROCESS, "dlopen would give this PE another PE's %s",
                    basename(path_of(library)));
    finding_detail(finding, "the loader has taken %s", path_of(library));
    finding_detail(finding, "a process of its own would have %s", wanted);
    finding_help(finding, "the PEs have one loader, which knows one library by each name; give the "
                          "two different names, or link the program with the library");
    return finding;
}

/* The file that the user would get for it, or NULL. The caller frees it. If the loader has searched
 * on behalf of this very user, it knows the system's libraries best. */
static char *find_for(const struct elf_object *user, const char *need,
                      const struct elf_object *library)
{
    bool is_from_system = false;
    char *wanted = strchr(need, '/') ? NULL : library_path_find(user, need, &is_from_system);
    if (!strchr(need, '/') &&
        !(is_from_system && user->batch == library->batch && !library_path_differs()))
        return wanted;
    free(wanted);
    return format_text("%s", path_of(library));
}

/* It is right if any of those that need it would have found it. */
static struct hazard check_needed(const struct elf_object *library, const struct object_list *fresh)
{
    const struct elf_object *open = open_by_name(object_needed_as(library));
    if (open)
        return (struct hazard){
            is_as_good(library, path_of(open)) ? NULL : describe(library, path_of(open)), NULL};
    struct hazard hazard = {0};
    char *other = NULL;
    for (size_t index = 0; index < fresh->count; index++) {
        const char *need = object_need_for(fresh->items[index], library);
        char *wanted = need ? find_for(fresh->items[index], need, library) : NULL;
        hazard.missing = need ? need : hazard.missing;
        if (!wanted)
            continue;
        free(other);
        other = wanted;
        if (is_as_good(library, wanted)) {
            free(wanted);
            return (struct hazard){0};
        }
    }
    if (other)
        hazard = (struct hazard){describe(library, other), NULL};
    free(other);
    return hazard;
}

/* The loader gives those that need a name the first library that has it. */
static bool is_first_of_name(const struct elf_object *library)
{
    for (const struct elf_object *earlier = objects; *library->soname && earlier != library;
         earlier = earlier->next)
        if (strcmp(earlier->soname, library->soname) == 0)
            return false;
    return true;
}

struct hazard hazard_of_namesake(const struct object_list *fresh)
{
    struct hazard hazard = {0};
    for (size_t index = 0;
         job.npes > 1 && index + 1 < fresh->count && !hazard.finding && !hazard.missing; index++) {
        const struct elf_object *library = fresh->items[index];
        if ((library->copies || library_path_differs()) && !object_is_stand_in(library) &&
            is_first_of_name(library))
            hazard = check_needed(library, fresh);
    }
    return hazard;
}
