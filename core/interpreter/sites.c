#include "core/interpreter/sites.h"

#include "core/hash.h"
#include "core/interpreter/stubs.h"
#include "core/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

struct known_site {
    struct script_site site;
    size_t index;
    char *key;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_site *by_key;
static const struct script_site *_Atomic *_Atomic by_index;

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Takes over the key. */
static struct known_site *add(struct script_site site, char *key)
{
    struct known_site *known = allocate(1, sizeof *known);
    if (site.path) {
        site.path = format_text("%s", site.path);
        site.function = format_text("%s", site.function);
    }
    *known = (struct known_site){site, HASH_COUNT(by_key), .key = key};
    HASH_ADD_KEYPTR(hh, by_key, key, strlen(key), known);
    if (!by_index)
        by_index = allocate(SITE_STUBS, sizeof *by_index);
    by_index[known->index] = &known->site;
    return known;
}

size_t script_site_index(struct script_site site)
{
    char *key = format_text("%p %s %d %s %s", site.caller, or_empty(site.routine), site.line,
                            or_empty(site.function), or_empty(site.path));
    struct known_site *known;
    pthread_mutex_lock(&lock);
    HASH_FIND_STR(by_key, key, known);
    if (!known && HASH_COUNT(by_key) < SITE_STUBS)
        known = add(site, key);
    else
        free(key);
    pthread_mutex_unlock(&lock);
    return known ? known->index : SITE_STUBS;
}

const struct script_site *script_site_at(const void *return_address)
{
    size_t index = site_stub_at(return_address);
    return index < SITE_STUBS && by_index ? by_index[index] : NULL;
}

uint64_t script_site_digest(const struct script_site *site)
{
    const char *function = or_empty(site->function);
    return hash_bytes(hash_bytes(HASH_START, &site->line, sizeof site->line), function,
                      strlen(function));
}

uintptr_t call_site_key(struct call call, int pe)
{
    return script_site_at(call.return_address) ? (uintptr_t)call.return_address
                                               : image_key(&job.pes[pe], call.return_address);
}

static bool matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path, 0) == 0;
}

/* A student's folder of exercises may have the same name, but is no package. */
static bool is_in_package(const char *path, const char *folder)
{
    bool is_found = false;
    for (const char *at = path; !is_found && (at = strstr(at, folder)); at++) {
        char *marker = format_text("%.*s%s__init__.py", (int)(at - path), path, folder);
        is_found = access(marker, F_OK) == 0;
        free(marker);
    }
    return is_found;
}

enum script_rank script_rank_of(const char *path)
{
    if (matches("<frozen *>", path) || strcmp(path, "<shim>") == 0 ||
        is_in_package(path, "/mpi4py/") || is_in_package(path, "/shmem4py/"))
        return SCRIPT_IS_PLUMBING;
    if (strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"))
        return SCRIPT_IS_PACKAGE;
    if (matches("*/lib/python3.[0-9]*/*", path) || matches("*/lib64/python3.[0-9]*/*", path))
        return SCRIPT_IS_PLUMBING;
    const char *name = basename(path);
    bool is_in_bin = name - path >= 5 && strncmp(name - 5, "/bin/", 5) == 0;
    return is_in_bin && !strchr(name, '.') ? SCRIPT_IS_COMMAND : SCRIPT_IS_USERS;
}
