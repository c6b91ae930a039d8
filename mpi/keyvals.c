/* The routines for keyvals and attributes, in their four spellings. */
#include "mpi/attributes.h"
#include "mpi/datatypes/datatype.h"
#include "mpi/rules.h"
#include "mpi/windows/window.h"

#include <ctype.h>
#include <string.h>

_Static_assert((int)KEY_TAG_UB == MPI_TAG_UB && (int)KEY_UNIVERSE_SIZE == MPI_UNIVERSE_SIZE &&
                   (int)KEY_WIN_BASE == MPI_WIN_BASE && (int)KEY_WIN_MODEL == MPI_WIN_MODEL &&
                   LAST_BUILTIN_ERROR_CODE == MPI_ERR_LASTCODE,
               "core numbers the builtin attributes as the ABI does");

enum keyval_use { READING, CHANGING };

static COLD void reject_builtin(struct entry *entry, const struct keyval *keyval)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    for (size_t index = 0; keyval->builtin_name[index]; index++)
        name[index] = (char)toupper(keyval->builtin_name[index]);
    reject(entry, MPI_ERR_KEYVAL, "the builtin attribute MPI_%s is read-only", name);
}

/* NULL once the entry has failed. */
static struct keyval *keyval_of(struct entry *entry, enum holder holder, int key,
                                enum keyval_use use)
{
    static const char *const holders[] = {[HOLDER_COMMUNICATOR] = "communicators",
                                          [HOLDER_WINDOW] = "windows",
                                          [HOLDER_TYPE] = "datatypes"};
    struct keyval *keyval = keyval_find(key);
    if (!keyval)
        reject(entry, MPI_ERR_KEYVAL, "%d is not a keyval: it was freed, or never created",
               to_program(CONSTANT_KEYVAL, key));
    else if (keyval->holder != holder)
        reject(entry, MPI_ERR_KEYVAL, "keyval %d is for %s, not for %s",
               to_program(CONSTANT_KEYVAL, key), holders[keyval->holder], holders[holder]);
    else if (keyval->builtin_name && use == CHANGING)
        reject_builtin(entry, keyval);
    return entry->error ? NULL : keyval;
}

static int create_keyval(struct entry *entry, enum holder holder, any_function *copy,
                         any_function *discard, int *key, void *extra_state)
{
    struct keyval model = {
        .holder = holder, .copy = copy, .discard = discard, .extra_state = extra_state};
    if (require_pointer(entry, key, "keyval"))
        *key = keyval_create(model)->key;
    return entry->error;
}

static int free_keyval(struct entry *entry, enum holder holder, int *key)
{
    if (!require_pointer(entry, key, "keyval"))
        return entry->error;
    struct keyval *keyval = keyval_of(entry, holder, *key, CHANGING);
    if (!keyval)
        return entry->error;
    bool was_freed = keyval->is_freed;
    if (was_freed && !keyvals_may_be_freed_twice() &&
        reject_leniently(entry, MPI_ERR_KEYVAL, "keyval %d has been freed already", *key))
        return entry->error;
    keyval->is_freed = true;
    if (!was_freed)
        keyval_release(keyval);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

static struct keyval *keyval_on(struct entry *entry, enum holder holder, void *handle, int key,
                                enum keyval_use use)
{
    if (holder == HOLDER_COMMUNICATOR)
        comm_of(entry, handle);
    else if (holder == HOLDER_WINDOW)
        window_of(entry, handle);
    else
        datatype_of(entry, handle);
    return keyval_of(entry, holder, key, use);
}

static int set_attribute(struct entry *entry, enum holder holder, void *handle, int key,
                         void *value)
{
    struct keyval *keyval = keyval_on(entry, holder, handle, key, CHANGING);
    if (!keyval)
        return entry->error;
    keyval_retain(keyval);
    if (attribute_delete(entry, handle, keyval))
        attribute_append(entry->pe, handle, keyval, value);
    keyval_release(keyval);
    return entry->error;
}

static int get_attribute(struct entry *entry, enum holder holder, void *handle, int key,
                         void *result, int *flag)
{
    struct keyval *keyval = keyval_on(entry, holder, handle, key, READING);
    if (!require_pointer(entry, result, "value") || !require_pointer(entry, flag, "flag"))
        return entry->error;
    void *value;
    *flag = true;
    if (!keyval->builtin_name)
        *flag = attribute_read(entry->pe, handle, keyval, &value);
    else if (holder == HOLDER_WINDOW)
        value = window_builtin(window_of(entry, handle), key);
    else
        value = (void *)builtin_value((enum builtin_key)key);
    if (*flag)
        memcpy(result, &value, sizeof value);
    return MPI_SUCCESS;
}

static int delete_attribute(struct entry *entry, enum holder holder, void *handle, int key)
{
    struct keyval *keyval = keyval_on(entry, holder, handle, key, CHANGING);
    if (keyval)
        attribute_delete(entry, handle, keyval);
    return entry->error;
}

ROUTINE(MPI_Comm_create_keyval, MPI_Comm_copy_attr_function *copy_fn,
        MPI_Comm_delete_attr_function *delete_fn, int *keyval, void *extra_state)
{
    return create_keyval(ENTER(), HOLDER_COMMUNICATOR, (any_function *)copy_fn,
                         (any_function *)delete_fn, keyval, extra_state);
}

ROUTINE(MPI_Comm_free_keyval, int *keyval)
{
    return free_keyval(ENTER(), HOLDER_COMMUNICATOR, keyval);
}

ROUTINE(MPI_Comm_set_attr, MPI_Comm comm, int keyval, void *value)
{
    return set_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval, value);
}

ROUTINE(MPI_Comm_get_attr, MPI_Comm comm, int keyval, void *value, int *flag)
{
    return get_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval, value, flag);
}

ROUTINE(MPI_Comm_delete_attr, MPI_Comm comm, int keyval)
{
    return delete_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval);
}

ROUTINE(MPI_Win_create_keyval, MPI_Win_copy_attr_function *copy_fn,
        MPI_Win_delete_attr_function *delete_fn, int *keyval, void *extra_state)
{
    return create_keyval(ENTER(), HOLDER_WINDOW, (any_function *)copy_fn, (any_function *)delete_fn,
                         keyval, extra_state);
}

ROUTINE(MPI_Win_free_keyval, int *keyval)
{
    return free_keyval(ENTER(), HOLDER_WINDOW, keyval);
}

ROUTINE(MPI_Win_set_attr, MPI_Win win, int keyval, void *value)
{
    return set_attribute(ENTER(), HOLDER_WINDOW, win, keyval, value);
}

ROUTINE(MPI_Win_get_attr, MPI_Win win, int keyval, void *value, int *flag)
{
    return get_attribute(ENTER(), HOLDER_WINDOW, win, keyval, value, flag);
}

ROUTINE(MPI_Win_delete_attr, MPI_Win win, int keyval)
{
    return delete_attribute(ENTER(), HOLDER_WINDOW, win, keyval);
}

ROUTINE(MPI_Type_create_keyval, MPI_Type_copy_attr_function *copy_fn,
        MPI_Type_delete_attr_function *delete_fn, int *keyval, void *extra_state)
{
    return create_keyval(ENTER(), HOLDER_TYPE, (any_function *)copy_fn, (any_function *)delete_fn,
                         keyval, extra_state);
}

ROUTINE(MPI_Type_free_keyval, int *keyval)
{
    return free_keyval(ENTER(), HOLDER_TYPE, keyval);
}

ROUTINE(MPI_Type_set_attr, MPI_Datatype datatype, int keyval, void *value)
{
    return set_attribute(ENTER(), HOLDER_TYPE, datatype, keyval, value);
}

ROUTINE(MPI_Type_get_attr, MPI_Datatype datatype, int keyval, void *value, int *flag)
{
    return get_attribute(ENTER(), HOLDER_TYPE, datatype, keyval, value, flag);
}

ROUTINE(MPI_Type_delete_attr, MPI_Datatype datatype, int keyval)
{
    return delete_attribute(ENTER(), HOLDER_TYPE, datatype, keyval);
}

ROUTINE(MPI_Keyval_create, MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
        void *extra_state)
{
    return create_keyval(ENTER(), HOLDER_COMMUNICATOR, (any_function *)copy_fn,
                         (any_function *)delete_fn, keyval, extra_state);
}

ROUTINE(MPI_Keyval_free, int *keyval)
{
    return free_keyval(ENTER(), HOLDER_COMMUNICATOR, keyval);
}

ROUTINE(MPI_Attr_put, MPI_Comm comm, int keyval, void *value)
{
    return set_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval, value);
}

ROUTINE(MPI_Attr_get, MPI_Comm comm, int keyval, void *value, int *flag)
{
    return get_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval, value, flag);
}

ROUTINE(MPI_Attr_delete, MPI_Comm comm, int keyval)
{
    return delete_attribute(ENTER(), HOLDER_COMMUNICATOR, comm, keyval);
}
