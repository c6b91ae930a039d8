#include "core/job/attributes.h"

#include "core/hash.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "shmemu.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_id((const struct keyval_id *)(key)))
#include <uthash.h>

enum { EVERY_PE = -1, FIRST_OWN_KEY = 1024, ANY_RANK = -1, NO_RANK = -3 };

static const struct builtin {
    const char *name;
    enum builtin_key key;
    enum holder holder;
    int value;
} builtins[] = {
    {"tag_ub", KEY_TAG_UB, HOLDER_COMMUNICATOR, LARGEST_TAG},
    {"host", KEY_HOST, HOLDER_COMMUNICATOR, NO_RANK},
    {"io", KEY_IO, HOLDER_COMMUNICATOR, ANY_RANK},
    {"wtime_is_global", KEY_WTIME_IS_GLOBAL, HOLDER_COMMUNICATOR, 1},
    {"appnum", KEY_APPNUM, HOLDER_COMMUNICATOR, 0},
    {"lastusedcode", KEY_LASTUSEDCODE, HOLDER_COMMUNICATOR, LAST_BUILTIN_ERROR_CODE},
    {"universe_size", KEY_UNIVERSE_SIZE, HOLDER_COMMUNICATOR, 0 /* the job's size */},
    {"win_base", KEY_WIN_BASE, HOLDER_WINDOW, 0},
    {"win_size", KEY_WIN_SIZE, HOLDER_WINDOW, 0},
    {"win_disp_unit", KEY_WIN_DISP_UNIT, HOLDER_WINDOW, 0},
    {"win_create_flavor", KEY_WIN_CREATE_FLAVOR, HOLDER_WINDOW, 0},
    {"win_model", KEY_WIN_MODEL, HOLDER_WINDOW, 0},
};

struct keyval_entry {
    struct keyval keyval;
    struct keyval_id {
        int pe, key;
    } id;
    int value; /* of a builtin */
    int references;
    UT_hash_handle hh;
};

struct error_code {
    int value;
    struct error_code *next;
};

struct pe_counters {
    int keyvals_created;
    struct error_code *error_codes; /* latest first */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct keyval_entry *table;
static struct pe_counters *counters; /* by PE */

static unsigned hash_id(const struct keyval_id *id)
{
    return hash_serial((unsigned)id->pe, (unsigned)id->key);
}

static void close_table(void)
{
    struct keyval_entry *entry, *next_entry;
    HASH_ITER(hh, table, entry, next_entry) {
        HASH_DEL(table, entry);
        free(entry);
    }
    for (int pe = 0; pe < job.npes; pe++) {
        struct error_code *code, *next;
        LL_FOREACH_SAFE(counters[pe].error_codes, code, next)
            free(code);
    }
    free(counters);
}

static struct keyval_entry *add_entry(int pe, struct keyval keyval, int value)
{
    struct keyval_entry *entry = allocate(1, sizeof *entry);
    *entry = (struct keyval_entry){keyval, {pe, keyval.key}, .value = value, .references = 1};
    HASH_ADD(hh, table, id, sizeof entry->id, entry);
    return entry;
}

static struct keyval_entry *find_entry(int key)
{
    struct keyval_id id = {key < FIRST_OWN_KEY ? EVERY_PE : this_pe->number, key};
    struct keyval_entry *entry;
    HASH_FIND(hh, table, &id, sizeof id, entry);
    return entry;
}

static void lock_table(void)
{
    pthread_mutex_lock(&lock);
    if (table)
        return;
    for (const struct builtin *row = builtins; row < builtins + COUNT_OF(builtins); row++)
        add_entry(EVERY_PE, (struct keyval){(int)row->key, row->holder, .builtin_name = row->name},
                  row->key == KEY_UNIVERSE_SIZE ? job.npes : row->value);
    counters = allocate((size_t)job.npes, sizeof *counters);
    job_on_close(close_table);
}

struct keyval *keyval_create(struct keyval model)
{
    lock_table();
    model.key = FIRST_OWN_KEY + counters[this_pe->number].keyvals_created++;
    struct keyval_entry *entry = add_entry(this_pe->number, model, 0);
    pthread_mutex_unlock(&lock);
    return &entry->keyval;
}

struct keyval *keyval_find(int key)
{
    lock_table();
    struct keyval_entry *entry = find_entry(key);
    pthread_mutex_unlock(&lock);
    return entry ? &entry->keyval : NULL;
}

static void count_references(struct keyval *keyval, int change)
{
    struct keyval_entry *entry = CONTAINER_OF(keyval, struct keyval_entry, keyval);
    pthread_mutex_lock(&lock);
    entry->references += change;
    if (!entry->references) {
        HASH_DEL(table, entry);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
}

void keyval_retain(struct keyval *keyval)
{
    count_references(keyval, 1);
}

void keyval_release(struct keyval *keyval)
{
    count_references(keyval, -1);
}

const int *builtin_value(enum builtin_key key)
{
    if (key == KEY_APPNUM)
        return &this_pe->section;
    lock_table();
    const struct error_code *added = counters[this_pe->number].error_codes;
    const int *value =
        key == KEY_LASTUSEDCODE && added ? &added->value : &find_entry((int)key)->value;
    pthread_mutex_unlock(&lock);
    return value;
}

int take_error_code(void)
{
    struct error_code *code = allocate(1, sizeof *code);
    lock_table();
    struct error_code **codes = &counters[this_pe->number].error_codes;
    code->value = (*codes ? (*codes)->value : LAST_BUILTIN_ERROR_CODE) + 1;
    LL_PREPEND(*codes, code);
    pthread_mutex_unlock(&lock);
    return code->value;
}

int shmemu_get_attribute(const char *name, int *value)
{
    if (!this_thread || !name || !value)
        return -1;
    for (const struct builtin *row = builtins; row < builtins + COUNT_OF(builtins); row++)
        if (row->holder == HOLDER_COMMUNICATOR && strcmp(row->name, name) == 0) {
            *value = *builtin_value(row->key);
            return 0;
        }
    return -1;
}
