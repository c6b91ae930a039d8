#include "process/dlopen/library_path.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "process/join/join.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *list_in(char *const *environment)
{
    static const char name[] = "LD_LIBRARY_PATH=";
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, strlen(name)) == 0)
            return *environment + strlen(name);
    return "";
}

static const char *own_list(void)
{
    const struct rank_record *record = join_record(this_pe->number);
    return list_in(record ? record->environment : environ);
}

bool library_path_differs(void)
{
    return strcmp(own_list(), list_in(environ)) != 0;
}

/* Spelled as the loader does. The list becomes NULL with its last. The caller frees it. */
static char *next_folder(const char **list)
{
    const char *start = *list;
    size_t length = strcspn(start, ":;");
    *list = start[length] ? start + length + 1 : NULL;
    while (length > 1 && start[length - 1] == '/')
        length--;
    return length ? format_text("%.*s", (int)length, start) : format_text(".");
}

static bool lists(const char *list, const char *folder)
{
    bool is_listed = false;
    for (list = *list ? list : NULL; list && !is_listed;) {
        char *entry = next_folder(&list);
        is_listed = strcmp(entry, folder) == 0;
        free(entry);
    }
    return is_listed;
}

/* The loader passes over a library for another machine. */
static char *find_in(const char *folder, const char *name)
{
    extern const ElfW(Ehdr) __ehdr_start;
    char *path = format_text("%s/%s", folder, name);
    ElfW(Ehdr) header;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool fits = file >= 0 && read(file, &header, sizeof header) == sizeof header &&
                header.e_machine == __ehdr_start.e_machine;
    if (file >= 0)
        close(file);
    if (fits)
        return path;
    free(path);
    return NULL;
}

static char *find_in_own_list(const char *name)
{
    char *path = NULL;
    for (const char *list = *own_list() ? own_list() : NULL; list && !path;) {
        char *folder = next_folder(&list);
        path = find_in(folder, name);
        free(folder);
    }
    return path;
}

static bool is_systems(const char *folder)
{
    return fnmatch("?(/usr)/lib?(64|/*-linux-gnu)", folder, FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

/* The order is DT_RPATH, the variable, DT_RUNPATH, the system. */
char *library_path_find(const struct elf_object *asker, const char *name)
{
    Dl_serinfo *folders = object_search_folders(asker);
    const Dl_serpath *entries = folders->dls_serpath;
    bool has_passed_variable = false;
    char *path = NULL;
    for (size_t index = 0; !path && index < folders->dls_cnt; index++) {
        const char *folder = entries[index].dls_name;
        bool is_loaders = lists(list_in(environ), folder);
        if (!has_passed_variable &&
            (is_loaders || is_systems(folder) || object_tag(asker, DT_RUNPATH))) {
            has_passed_variable = true;
            path = find_in_own_list(name);
        }
        if (!path && !is_loaders && (path = find_in(folder, name)) && is_systems(folder)) {
            free(path);
            path = NULL;
            break;
        }
    }
    free(folders);
    return path;
}

bool library_path_excludes(const char *file)
{
    const char *slash = strrchr(file, '/');
    char *folder = format_text("%.*s", slash ? (int)(slash - file) : 0, file);
    bool is_excluded =
        lists(list_in(environ), folder) && !lists(own_list(), folder) && !is_systems(folder);
    free(folder);
    return is_excluded;
}
