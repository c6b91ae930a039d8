#include "mpi/attributes.h"

#include "core/hash.h"
#include "core/memory.h"
#include "mpi/handle_numbers.h"

#include <stdlib.h>
#include <uthash.h>

/* The three kinds of callback differ only in the type of their first pointer. */
typedef int copy_callback(void *holder, int key, void *extra_state, void *value, void *copy,
                          int *flag);
typedef int delete_callback(void *holder, int key, void *value, void *extra_state);

/* MPI-1's have an int for each MPI_Aint, which is its first half. */
typedef void fortran_copy_callback(const MPI_Fint *holder, const int *key,
                                   const MPI_Aint *extra_state, const MPI_Aint *value,
                                   MPI_Aint *copy, int *flag, int *code);
typedef void fortran_delete_callback(const MPI_Fint *holder, const int *key, const MPI_Aint *value,
                                     const MPI_Aint *extra_state, int *code);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an MPI_Aint begins with its low half");

struct value {
    enum attribute_language language;
    MPI_Aint bits;
};

struct attribute {
    struct keyval *keyval;
    struct value value;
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

static bool read_value(struct mpi_pe *pe, void *holder, const struct keyval *keyval,
                       struct value *value, void **pointer)
{
    pthread_mutex_lock(&pe->lock);
    struct attribute *attribute = find_attribute(annotations_of(pe, holder), keyval);
    if (attribute) {
        *value = attribute->value;
        *pointer = value->language == SET_IN_C ? (void *)value->bits : &attribute->value.bits;
    }
    pthread_mutex_unlock(&pe->lock);
    return attribute;
}

bool attribute_read(struct mpi_pe *pe, void *holder, const struct keyval *keyval, void **value)
{
    return read_value(pe, holder, keyval, &(struct value){0}, value);
}

MPI_Aint attribute_as_integer(struct mpi_pe *pe, void *holder, int key, const void *value)
{
    const struct keyval *keyval = keyval_find(key);
    if (key == MPI_WIN_SIZE)
        return *(const MPI_Aint *)value;
    if (keyval->builtin_name)
        return key == MPI_WIN_BASE ? (MPI_Aint)value : *(const int *)value;
    struct value stored = {0};
    read_value(pe, holder, keyval, &stored, &(void *){NULL});
    return stored.bits;
}

void attribute_set_language(struct mpi_pe *pe, void *holder, int key,
                            enum attribute_language language)
{
    const struct keyval *keyval = keyval_find(key);
    pthread_mutex_lock(&pe->lock);
    struct attribute *attribute =
        keyval ? find_attribute(annotations_of(pe, holder), keyval) : NULL;
    if (attribute)
        attribute->value.language = language;
    pthread_mutex_unlock(&pe->lock);
}

static void append_value(struct mpi_pe *pe, void *holder, struct keyval *keyval, struct value value)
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

void attribute_append(struct mpi_pe *pe, void *holder, struct keyval *keyval, void *value)
{
    append_value(pe, holder, keyval, (struct value){SET_IN_C, (MPI_Aint)value});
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

static int call_delete(const struct keyval *keyval, void *holder, struct value value, void *pointer)
{
    holder = handle_for_callback(holder, keyval->language != SET_IN_C);
    if (keyval->language == SET_IN_C)
        return ((delete_callback *)keyval->discard)(holder, keyval->key, pointer,
                                                    keyval->extra_state);
    int code = MPI_SUCCESS;
    ((fortran_delete_callback *)keyval->discard)(&(MPI_Fint){(MPI_Fint)(intptr_t)holder},
                                                 &(int){keyval->key}, &value.bits,
                                                 &(MPI_Aint){(MPI_Aint)keyval->extra_state}, &code);
    return code;
}

/* A callback may set and delete attributes and free its keyval, so nothing is held across it. */
bool attribute_delete(struct entry *entry, void *holder, struct keyval *keyval)
{
    struct value value;
    void *pointer;
    if (!read_value(entry->pe, holder, keyval, &value, &pointer))
        return true;
    keyval_retain(keyval);
    int code = keyval->discard ? call_delete(keyval, holder, value, pointer) : MPI_SUCCESS;
    if (code)
        reject(entry, from_program(CONSTANT_ERROR, code),
               "the delete callback of keyval %d returned %d", keyval->key, code);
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

/* Replaces the value with its copy. */
static int call_copy(const struct keyval *keyval, void *holder, struct value *value, void *pointer,
                     int *is_kept)
{
    holder = handle_for_callback(holder, keyval->language != SET_IN_C);
    MPI_Aint copy = 0;
    int code = MPI_SUCCESS;
    if (keyval->language == SET_IN_C)
        code = ((copy_callback *)keyval->copy)(holder, keyval->key, keyval->extra_state, pointer,
                                               &copy, is_kept);
    else
        ((fortran_copy_callback *)keyval->copy)(
            &(MPI_Fint){(MPI_Fint)(intptr_t)holder}, &(int){keyval->key},
            &(MPI_Aint){(MPI_Aint)keyval->extra_state}, &value->bits, &copy, is_kept, &code);
    *value = (struct value){(enum attribute_language)keyval->language,
                            keyval->language == SET_IN_FORTRAN_MPI1 ? (int)copy : copy};
    return code;
}

static void copy_value(struct entry *entry, void *from, void *to, struct keyval *keyval)
{
    struct value value;
    void *pointer;
    if (!keyval->copy || !read_value(entry->pe, from, keyval, &value, &pointer))
        return;
    int is_kept = keyval->copy == (any_function *)MPI_COMM_DUP_FN;
    int code = is_kept ? MPI_SUCCESS : call_copy(keyval, from, &value, pointer, &is_kept);
    if (code)
        reject(entry, from_program(CONSTANT_ERROR, code),
               "the copy callback of keyval %d returned %d", keyval->key, code);
    else if (is_kept)
        append_value(entry->pe, to, keyval, value);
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
