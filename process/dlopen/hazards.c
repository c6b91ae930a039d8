#include "process/dlopen/hazards.h"

#include "process/dlopen/library_path.h"
#include "process/dlopen/uses.h"
#include "process/image/copies.h"
#include "process/image/stand_ins.h"

#include <dlfcn.h>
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
    if (wanted)
        finding_detail(finding, "a process of its own would have %s", wanted);
    else
        finding_detail(finding, "this PE's LD_LIBRARY_PATH does not lead there");
    finding_help(finding, "the PEs have one loader, which knows one library by each name; give the "
                          "two different names, or link the program with the library");
    return finding;
}

/* It is right if any of those that need it would have found it. */
static struct finding *check_needed(const struct elf_object *library,
                                    const struct object_list *fresh)
{
    const char *name = *library->soname ? library->soname : basename(library->loaded.dlpi_name);
    const struct elf_object *open = open_by_name(name);
    if (open)
        return is_as_good(library, path_of(open)) ? NULL : describe(library, path_of(open));
    char *wanted = NULL;
    bool is_right = false;
    for (size_t index = 0; index < fresh->count && !is_right; index++) {
        if (!object_needs(fresh->items[index], library))
            continue;
        free(wanted);
        wanted = library_path_find(fresh->items[index], name);
        is_right = wanted ? is_as_good(library, wanted)
                          : !library_path_excludes(library->loaded.dlpi_name);
    }
    struct finding *finding = is_right ? NULL : describe(library, wanted);
    free(wanted);
    return finding;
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

struct finding *hazard_of_namesake(const struct object_list *fresh, const struct elf_object *caller,
                                   const char *name)
{
    if (!fresh->count || job.npes == 1)
        return NULL;
    for (size_t index = 0; index + 1 < fresh->count; index++) {
        const struct elf_object *library = fresh->items[index];
        bool is_doubtful = (library->copies || library_path_differs()) &&
                           !object_is_stand_in(library) && is_first_of_name(library);
        struct finding *finding = is_doubtful ? check_needed(library, fresh) : NULL;
        if (finding)
            return finding;
    }
    const struct elf_object *root = fresh->items[fresh->count - 1];
    if (strchr(name, '/') || !library_path_excludes(root->loaded.dlpi_name))
        return NULL;
    char *wanted = library_path_find(caller, name);
    struct finding *finding = wanted ? NULL : describe(root, NULL);
    free(wanted);
    return finding;
}

/* One with the usual _init was there before, as a library of shmemu's own. */
struct finding *hazard_of_constructors(const struct elf_object *object)
{
    Dl_info first = {0};
    void *init = object->base + object->constructors.single;
    bool has_own_init = object->constructors.single && dladdr(init, &first) &&
                        first.dli_saddr == init && strcmp(first.dli_sname, "_init") != 0;
    if (object->role != ROLE_PRIVATE ||
        !(has_own_init || (!object->constructors.single && object->constructors.count)))
        return NULL;
    struct finding *finding = finding_new(
        FINDING_SHARED_PROCESS, "the constructors of %s have run once more than on a cluster",
        basename(object->loaded.dlpi_name));
    finding_detail(finding, "each PE's copy is right, but what they print or write comes again");
    finding_help(finding, "link it without -nostartfiles and -init, and mark the function with "
                          "__attribute__((constructor))");
    return finding;
}
