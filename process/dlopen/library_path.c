#include "process/dlopen/library_path.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "process/join/join.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *list_in(char *const *environment)
{
    static const char name[] = "LD_LIBRARY_PATH=";
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, strlen(name)) == 0)
            return *environment + strlen(name);
    return "";
}

const char *library_path_own(void)
{
    const struct rank_record *record = join_record(this_pe->number);
    return list_in(record ? record->environment : environ);
}

bool library_path_differs(void)
{
    return strcmp(library_path_own(), list_in(environ)) != 0;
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
static char *keep_if_fit(char *path)
{
    extern const ElfW(Ehdr) __ehdr_start;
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

static char *find_in(const char *folder, const char *name)
{
    return keep_if_fit(format_text("%s/%s", folder, name));
}

static char *find_in_own_list(const char *name)
{
    char *path = NULL;
    for (const char *list = *library_path_own() ? library_path_own() : NULL; list && !path;) {
        char *folder = next_folder(&list);
        path = find_in(folder, name);
        free(folder);
    }
    return path;
}

/* As ldconfig has written it since glibc 2.32; before, this followed an older table. */
struct cache {
    char magic[sizeof "glibc-ld.so.cache1.1" - 1];
    uint32_t count, unused[6];
    struct {
        uint32_t flags, name, path, unused;
        uint64_t capabilities;
    } entries[];
};

/* It stays mapped. NULL if there is none. */
static const struct cache *system_cache(size_t *size)
{
    static const struct cache *cache;
    static size_t cache_size;
    struct stat status;
    int file = cache ? -1 : open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    char *bytes = file >= 0 && fstat(file, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (bytes != MAP_FAILED) {
        cache = memmem(bytes, (size_t)status.st_size, "glibc-ld.so.cache1.1", sizeof cache->magic);
        cache_size = cache ? (size_t)(bytes + status.st_size - (const char *)cache) : 0;
    }
    if (file >= 0)
        close(file);
    *size = cache_size;
    return cache_size > sizeof *cache &&
                   cache->count < (cache_size - sizeof *cache) / sizeof *cache->entries
               ? cache
               : NULL;
}

static char *find_in_cache(const char *name)
{
    size_t size;
    const struct cache *cache = system_cache(&size);
    const char *texts = (const char *)cache;
    char *path = NULL;
    for (size_t index = 0; cache && !path && index < cache->count; index++) {
        size_t key = cache->entries[index].name, value = cache->entries[index].path;
        if (!cache->entries[index].capabilities && key < size && value < size &&
            strncmp(texts + key, name, size - key) == 0)
            path = keep_if_fit(format_text("%.*s", (int)(size - value), texts + value));
    }
    return path;
}

static bool is_systems(const char *folder)
{
    return fnmatch("?(/usr)/lib?(64|/*-linux-gnu)", folder, FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

/* The order is DT_RPATH, the variable, DT_RUNPATH, the cache, the system's folders. The loader
 * lists all but the cache. */
char *library_path_find(const struct elf_object *asker, const char *name, bool *is_from_system)
{
    Dl_serinfo *folders = object_search_folders(asker);
    const Dl_serpath *entries = folders->dls_serpath;
    size_t own_count = folders->dls_cnt;
    while (own_count && is_systems(entries[own_count - 1].dls_name))
        own_count--;
    bool has_passed_variable = false;
    char *path = NULL;
    for (size_t index = 0; !path && index <= own_count; index++) {
        bool is_loaders = index == own_count || lists(list_in(environ), entries[index].dls_name);
        if (!has_passed_variable && (is_loaders || object_tag(asker, DT_RUNPATH))) {
            has_passed_variable = true;
            path = find_in_own_list(name);
        }
        if (!path && !is_loaders)
            path = find_in(entries[index].dls_name, name);
    }
    *is_from_system = !path;
    path = path ? path : find_in_cache(name);
    for (size_t index = own_count; !path && index < folders->dls_cnt; index++)
        path = find_in(entries[index].dls_name, name);
    free(folders);
    return path;
}
