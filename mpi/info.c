#include "mpi/info.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct info_pair {
    char *key, *value;
    UT_hash_handle hh;
};

struct info {
    struct object object;
    struct info_pair *pairs; /* by key, in the order they were added */
    /* Where MPI_Info_get_nthkey last looked, or NULL. Readers change it, under their PE's lock. */
    struct info_pair *bookmark;
    int bookmark_number;
};

static void remove_pair(struct info *info, struct info_pair *pair)
{
    info->bookmark = info->bookmark == pair ? pair->hh.next : NULL;
    HASH_DEL(info->pairs, pair);
    free(pair->key);
    free(pair->value);
    free(pair);
}

static void dispose_info(void *object)
{
    struct info *info = object;
    while (info->pairs)
        remove_pair(info, info->pairs);
}

struct info *info_new(void)
{
    struct info *info = object_new(OBJECT_INFO, sizeof *info, dispose_info);
    info->object.handed_out = 0;
    return info;
}

static struct info_pair *find_pair(const struct info *info, const char *key)
{
    struct info_pair *pair;
    HASH_FIND_STR(info->pairs, key, pair);
    return pair;
}

void info_set(struct info *info, const char *key, const char *value)
{
    struct info_pair *pair = find_pair(info, key);
    if (!pair) {
        pair = allocate(1, sizeof *pair);
        pair->key = format_text("%s", key);
        HASH_ADD_KEYPTR(hh, info->pairs, pair->key, (unsigned)strlen(pair->key), pair);
    }
    free(pair->value);
    pair->value = format_text("%.*s", MPI_MAX_INFO_VAL, value);
}

void info_merge(struct info *to, const struct info *from)
{
    for (const struct info_pair *pair = from ? from->pairs : NULL; pair; pair = pair->hh.next)
        info_set(to, pair->key, pair->value);
}

int give_info(struct entry *entry, MPI_Info *result, const struct info *info)
{
    if (!require_pointer(entry, result, "result"))
        return entry->error;
    struct info *copy = object_new(OBJECT_INFO, sizeof *copy, dispose_info);
    info_merge(copy, info);
    *result = copy->object.handle;
    return MPI_SUCCESS;
}

const char *info_value(const struct info *info, const char *key)
{
    const struct info_pair *pair = info ? find_pair(info, key) : NULL;
    return pair ? pair->value : NULL;
}

bool hint_is_true(const struct info *info, const char *key)
{
    const char *value = info_value(info, key);
    return value && strcmp(value, "true") == 0;
}

size_t alignment_asked_for(const struct info *hints, size_t least)
{
    const char *value = info_value(hints, "mpi_minimum_memory_alignment");
    size_t asked = value ? strtoul(value, NULL, 10) : 0;
    return asked > least && !(asked & (asked - 1)) ? asked : least;
}

int give_hints(struct entry *entry, MPI_Info *result, const struct hint *defaults,
               const struct info *hints)
{
    struct info *all = info_new();
    for (; defaults->key; defaults++)
        info_set(all, defaults->key, defaults->value);
    for (const struct info_pair *pair = hints ? hints->pairs : NULL; pair; pair = pair->hh.next)
        if (find_pair(all, pair->key) || strncmp(pair->key, "mpi_", strlen("mpi_")) == 0)
            info_set(all, pair->key, pair->value);
    give_info(entry, result, all);
    object_release(all);
    return entry->error;
}

static int section_size(void)
{
    int size = 0;
    for (int pe = 0; pe < job.npes; pe++)
        size += job.pes[pe].section == this_pe->section;
    return size;
}

/* The arguments end after so many, or at a null. */
static struct info *describe_environment(int count, char *const *arguments)
{
    struct info *info = info_new();
    char text[MPI_MAX_INFO_VAL] = "";
    if (arguments && arguments[0]) {
        info_set(info, "command", arguments[0]);
        for (int index = 1; index < count && arguments[index]; index++) {
            size_t used = strlen(text);
            snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "", arguments[index]);
        }
        if (*text)
            info_set(info, "argv", text);
    }
    snprintf(text, sizeof text, "%d", section_size());
    info_set(info, "maxprocs", text);
    info_set(info, "mpi_initial_errhandler", "mpi_errors_are_fatal");
    info_set(info, "mpi_memory_alloc_kinds", MEMORY_KINDS);
    return info;
}

/* NULL on an error. */
static struct info *info_of(struct entry *entry, MPI_Info handle)
{
    if (handle != MPI_INFO_ENV)
        return object_of(entry, OBJECT_INFO, handle);
    struct mpi_pe *pe = entry->pe;
    pthread_mutex_lock(&pe->lock);
    if (!pe->environment)
        pe->environment = describe_environment(INT_MAX, this_pe->argv);
    pthread_mutex_unlock(&pe->lock);
    return pe->environment;
}

struct info *hints_of(struct entry *entry, MPI_Info handle)
{
    return handle == MPI_INFO_NULL ? NULL : info_of(entry, handle);
}

static bool require_key(struct entry *entry, const char *key)
{
    if (!key || !*key || strlen(key) >= MPI_MAX_INFO_KEY)
        reject(entry, MPI_ERR_INFO_KEY, "a key has from 1 to %d characters", MPI_MAX_INFO_KEY - 1);
    return !entry->error;
}

static struct info_pair *pair_of(struct entry *entry, struct info *info, const char *key)
{
    return require_key(entry, key) ? find_pair(info, key) : NULL;
}

ROUTINE(MPI_Info_create, MPI_Info *info)
{
    return give_info(ENTER_ANY_TIME(), info, NULL);
}

ROUTINE(MPI_Info_create_env, int argc, char **argv, MPI_Info *info)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct info *environment = argc > 0 && argv ? describe_environment(argc, argv)
                                                : describe_environment(INT_MAX, this_pe->argv);
    give_info(entry, info, environment);
    object_release(environment);
    return entry->error;
}

ROUTINE(MPI_Info_dup, MPI_Info info, MPI_Info *newinfo)
{
    struct entry *entry = ENTER_ANY_TIME();
    return give_info(entry, newinfo, info_of(entry, info));
}

ROUTINE(MPI_Info_free, MPI_Info *info)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct info *freed =
        require_pointer(entry, info, "info object") ? object_of(entry, OBJECT_INFO, *info) : NULL;
    if (freed) {
        object_take_back(freed);
        *info = MPI_INFO_NULL;
    }
    return entry->error;
}

ROUTINE(MPI_Info_set, MPI_Info info, const char *key, const char *value)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct info *changed = info_of(entry, info);
    if (!value || strlen(value) > MPI_MAX_INFO_VAL)
        reject(entry, MPI_ERR_INFO_VALUE, "a value is a string of at most %d characters",
               MPI_MAX_INFO_VAL);
    if (require_key(entry, key))
        info_set(changed, key, value);
    return entry->error;
}

ROUTINE(MPI_Info_delete, MPI_Info info, const char *key)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct info *changed = info_of(entry, info);
    struct info_pair *pair = pair_of(entry, changed, key);
    if (pair)
        remove_pair(changed, pair);
    else if (!entry->error)
        reject(entry, MPI_ERR_INFO_NOKEY, "there is no key \"%s\"", key);
    return entry->error;
}

ROUTINE(MPI_Info_get_string, MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    struct entry *entry = ENTER_ANY_TIME();
    const struct info_pair *pair = pair_of(entry, info_of(entry, info), key);
    if (pair)
        give_sized_text(entry, value, buflen, pair->value);
    return give_int(entry, flag, pair != NULL);
}

ROUTINE(MPI_Info_get, MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    struct entry *entry = ENTER_ANY_TIME();
    const struct info_pair *pair = pair_of(entry, info_of(entry, info), key);
    if (require_array(entry, value, valuelen, "characters") && pair)
        give_text(entry, value, &(int){0}, (size_t)valuelen + 1, pair->value);
    return give_int(entry, flag, pair != NULL);
}

ROUTINE(MPI_Info_get_valuelen, MPI_Info info, const char *key, int *valuelen, int *flag)
{
    struct entry *entry = ENTER_ANY_TIME();
    const struct info_pair *pair = pair_of(entry, info_of(entry, info), key);
    if (pair)
        give_int(entry, valuelen, (int)strlen(pair->value));
    return give_int(entry, flag, pair != NULL);
}

static int count_pairs(const struct info *info)
{
    return info ? (int)HASH_COUNT(info->pairs) : 0;
}

ROUTINE(MPI_Info_get_nkeys, MPI_Info info, int *nkeys)
{
    struct entry *entry = ENTER_ANY_TIME();
    const struct info *found = info_of(entry, info);
    return give_int(entry, nkeys, count_pairs(found));
}

/* Walks from the nearest of the first, the last and the bookmark. */
static const struct info_pair *nth_pair(struct info *info, int n)
{
    int last = count_pairs(info) - 1, number = n <= last / 2 ? 0 : last;
    struct info_pair *pair =
        number ? CONTAINER_OF(info->pairs->hh.tbl->tail, struct info_pair, hh) : info->pairs;
    if (info->bookmark && abs(n - info->bookmark_number) < abs(n - number)) {
        pair = info->bookmark;
        number = info->bookmark_number;
    }
    for (; number < n; number++)
        pair = pair->hh.next;
    for (; number > n; number--)
        pair = pair->hh.prev;
    info->bookmark_number = n;
    return info->bookmark = pair;
}

ROUTINE(MPI_Info_get_nthkey, MPI_Info info, int n, char *key)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct info *found = info_of(entry, info);
    if (n < 0 || n >= count_pairs(found))
        return reject(entry, MPI_ERR_ARG, "there is no key number %d", n);
    pthread_mutex_lock(&entry->pe->lock);
    const struct info_pair *pair = nth_pair(found, n);
    pthread_mutex_unlock(&entry->pe->lock);
    return give_text(entry, key, &(int){0}, MPI_MAX_INFO_KEY, pair->key);
}
