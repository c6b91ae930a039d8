#include "mpi/attributes.h"

#include "core/hash.h"
#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>

/* The three kinds of callback differ only in the type of their first pointer. */
typedef int copy_callback(void *holder, int key, void *extra_state, void *value, void *copy,
                          int *flag);
typedef int delete_callback(void *holder, int key, void *value, void *extra_state);

struct attribute {
    struct keyval *keyval;
    void *value;
    UT_hash_handle hh;
};

struct annotations {
    void *holder;
    struct attribute *attributes; /* by keyval, in the order they were set */
    char *name;                   /* of a datatype */
    UT_hash_handle hh;
};

static struct annotations *annotations_of(struct mpi_pe *pe, void *holder)
{
    struct annotations *found;
    HASH_FIND_BYHASHVALUE(hh, pe->annotations, &holder, sizeof holder, hash_handle(holder), found);
    if (!found) {
        found = allocate(1, sizeof *found);
        found->holder = holder;
        HASH_ADD_BYHASHVALUE(hh, pe->annotations, holder, sizeof holder, hash_handle(holder),
                             found);
    }
    return found;
}

static void discard_annotations(struct mpi_pe *pe, struct annotations *annotations)
{
    while (annotations->attributes) {
        struct attribute *attribute = annotations->attributes;
        HASH_DEL(annotations->attributes, attribute);
        free(attribute);
    }
    HASH_DEL(pe->annotations, annotations);
    free(annotations->name);
    free(annotations);
}

void annotations_close(struct mpi_pe *pe)
{
    while (pe->annotations)
        discard_annotations(pe, pe->annotations);
}

static unsigned hash_of(const struct keyval *keyval)
{
    return hash_serial(0, (unsigned)keyval->key);
}

static struct attribute *find_attribute(struct annotations *annotations,
                                        const struct keyval *keyval)
{
    struct attribute *attribute;
    HASH_FIND_BYHASHVALUE(hh, annotations->attributes, &keyval, sizeof(void *), hash_of(keyval),
                          attribute);
    return attribute;
}

bool attribute_read(struct mpi_pe *pe, void *holder, const struct keyval *keyval, void **value)
{
    pthread_mutex_lock(&pe->lock);
    const struct attribute *attribute = find_attribute(annotations_of(pe, holder), keyval);
    if (attribute)
        *value = attribute->value;
    pthread_mutex_unlock(&pe->lock);
    return attribute;
}

void attribute_append(struct mpi_pe *pe, void *holder, struct keyval *keyval, void *value)
{
    struct attribute *attribute = allocate(1, sizeof *attribute);
    *attribute = (struct attribute){.keyval = keyval, .value = value};
    keyval_retain(keyval);
    pthread_mutex_lock(&pe->lock);
    struct annotations *annotations = annotations_of(pe, holder);
    HASH_ADD_BYHASHVALUE(hh, annotations->attributes, keyval, sizeof(void *), hash_of(keyval),
                         attribute);
    pthread_mutex_unlock(&pe->lock);
}

static void remove_value(struct mpi_pe *pe, void *holder, struct keyval *keyval)
{
    pthread_mutex_lock(&pe->lock);
    struct annotations *annotations = annotations_of(pe, holder);
    struct attribute *attribute = find_attribute(annotations, keyval);
    if (attribute)
        HASH_DEL(annotations->attributes, attribute);
    pthread_mutex_unlock(&pe->lock);
    if (attribute)
        keyval_release(keyval);
    free(attribute);
}

/* A callback may set and delete attributes and free its keyval, so nothing is held across it. */
bool attribute_delete(struct entry *entry, void *holder, struct keyval *keyval)
{
    void *value;
    if (!attribute_read(entry->pe, holder, keyval, &value))
        return true;
    keyval_retain(keyval);
    delete_callback *discard = (delete_callback *)keyval->discard;
    int code = discard ? discard(holder, keyval->key, value, keyval->extra_state) : MPI_SUCCESS;
    if (code)
        reject(entry, code, "the delete callback of keyval %d returned %d", keyval->key, code);
    else
        remove_value(entry->pe, holder, keyval);
    keyval_release(keyval);
    return !code;
}

/* NULL when there is none, and then all that is kept for the holder goes. */
static struct keyval *latest_keyval(struct mpi_pe *pe, void *holder)
{
    pthread_mutex_lock(&pe->lock);
    struct annotations *annotations = annotations_of(pe, holder);
    struct keyval *latest = NULL;
    if (annotations->attributes)
        latest = CONTAINER_OF(annotations->attributes->hh.tbl->tail, struct attribute, hh)->keyval;
    else
        discard_annotations(pe, annotations);
    pthread_mutex_unlock(&pe->lock);
    return latest;
}

bool attributes_delete_all(struct entry *entry, void *holder)
{
    for (struct keyval *keyval; (keyval = latest_keyval(entry->pe, holder));)
        if (!attribute_delete(entry, holder, keyval))
            return false;
    return true;
}

static void copy_value(struct entry *entry, void *from, void *to, struct keyval *keyval)
{
    void *value, *copy;
    if (!keyval->copy || !attribute_read(entry->pe, from, keyval, &value))
        return;
    int is_kept = keyval->copy == (any_function *)MPI_COMM_DUP_FN, code = MPI_SUCCESS;
    copy = is_kept ? value : NULL;
    if (!is_kept)
        code = ((copy_callback *)keyval->copy)(from, keyval->key, keyval->extra_state, value, &copy,
                                               &is_kept);
    if (code)
        reject(entry, code, "the copy callback of keyval %d returned %d", keyval->key, code);
    else if (is_kept)
        attribute_append(entry->pe, to, keyval, copy);
}

/* Each comes with a reference, and NULL ends the list. */
static struct keyval **list_keyvals(struct mpi_pe *pe, void *holder)
{
    pthread_mutex_lock(&pe->lock);
    struct attribute *attributes = annotations_of(pe, holder)->attributes;
    struct keyval **keyvals = allocate(HASH_COUNT(attributes) + 1, sizeof *keyvals),
                  **next = keyvals;
    for (struct attribute *attribute = attributes; attribute; attribute = attribute->hh.next) {
        keyval_retain(attribute->keyval);
        *next++ = attribute->keyval;
    }
    pthread_mutex_unlock(&pe->lock);
    return keyvals;
}

bool attributes_copy_all(struct entry *entry, void *from, void *to)
{
    struct keyval **keyvals = list_keyvals(entry->pe, from);
    for (struct keyval **keyval = keyvals; *keyval; keyval++) {
        if (!entry->error)
            copy_value(entry, from, to, *keyval);
        keyval_release(*keyval);
    }
    free(keyvals);
    if (entry->error)
        attributes_delete_all(entry, to);
    return !entry->error;
}

void annotate_name(struct mpi_pe *pe, void *holder, const char *name)
{
    pthread_mutex_lock(&pe->lock);
    struct annotations *annotations = annotations_of(pe, holder);
    free(annotations->name);
    annotations->name = format_text("%s", name);
    pthread_mutex_unlock(&pe->lock);
}

const char *annotated_name(struct mpi_pe *pe, void *holder)
{
    pthread_mutex_lock(&pe->lock);
    const char *name = annotations_of(pe, holder)->name;
    pthread_mutex_unlock(&pe->lock);
    return name;
}
