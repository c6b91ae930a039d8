#include "mpi/object.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const void *null_handle;
    const char *null_name;
    int error;
} kinds[] = {
    [OBJECT_COMM] = {"communicator", MPI_COMM_NULL, "MPI_COMM_NULL", MPI_ERR_COMM},
    [OBJECT_GROUP] = {"group", MPI_GROUP_NULL, "MPI_GROUP_NULL", MPI_ERR_GROUP},
    [OBJECT_DATATYPE] = {"datatype", MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL", MPI_ERR_TYPE},
    [OBJECT_OP] = {"operation", MPI_OP_NULL, "MPI_OP_NULL", MPI_ERR_OP},
    [OBJECT_INFO] = {"info object", MPI_INFO_NULL, "MPI_INFO_NULL", MPI_ERR_INFO},
    [OBJECT_ERRHANDLER] = {"error handler", MPI_ERRHANDLER_NULL, "MPI_ERRHANDLER_NULL",
                           MPI_ERR_ERRHANDLER},
    [OBJECT_SESSION] = {"session", MPI_SESSION_NULL, "MPI_SESSION_NULL", MPI_ERR_SESSION},
    [OBJECT_REQUEST] = {"request", MPI_REQUEST_NULL, "MPI_REQUEST_NULL", MPI_ERR_REQUEST},
    [OBJECT_MESSAGE] = {"message", MPI_MESSAGE_NULL, "MPI_MESSAGE_NULL", MPI_ERR_REQUEST},
    [OBJECT_WINDOW] = {"window", MPI_WIN_NULL, "MPI_WIN_NULL", MPI_ERR_WIN},
    [OBJECT_FILE] = {"file", MPI_FILE_NULL, "MPI_FILE_NULL", MPI_ERR_FILE},
};

void *object_new(enum object_kind kind, size_t size, void (*dispose)(void *object))
{
    /* glibc's calloc takes a lock that its malloc does not, and requests are many. */
    struct object *object = memset(reallocate(NULL, 1, size), 0, size);
    *object = (struct object){.kind = kind, .references = 1, .handed_out = 1, .dispose = dispose};
    object->handle = (void *)handle_add(&this_pe->mpi->tables[kind], object);
    return object;
}

void *object_of(struct entry *entry, enum object_kind kind, const void *handle)
{
    struct object *object = handle_find(&entry->pe->tables[kind], (uintptr_t)handle);
    if (object && object->handed_out)
        return object;
    if (handle == kinds[kind].null_handle)
        reject(entry, kinds[kind].error, "the %s is %s", kinds[kind].name, kinds[kind].null_name);
    else
        reject(entry, kinds[kind].error,
               "the %s is not a valid one: it was freed, or never created", kinds[kind].name);
    return NULL;
}

void object_retain(void *object)
{
    struct object *counted = object;
    if (counted && counted->references)
        counted->references++;
}

bool object_drop(void *object)
{
    /* The thread that closes the job belongs to no PE, and destroys every object in any order. */
    struct mpi_pe *pe = this_pe->mpi;
    struct object *counted = object;
    if (!pe || !counted || !counted->references || --counted->references)
        return false;
    handle_remove(&pe->tables[counted->kind], (uintptr_t)counted->handle);
    return true;
}

void object_release(void *object)
{
    if (object_drop(object))
        object_destroy(object);
}

void *object_hand_out(void *object)
{
    struct object *counted = object;
    if (counted->references) {
        counted->references++;
        counted->handed_out++;
    }
    return counted->handle;
}

void object_take_back(void *object)
{
    struct object *counted = object;
    if (counted->references) {
        counted->handed_out--;
        object_release(counted);
    }
}

void object_destroy(void *object)
{
    struct object *dead = object;
    if (dead->dispose)
        dead->dispose(dead);
    free(dead);
}

const char *object_kind_name(enum object_kind kind)
{
    return kinds[kind].name;
}

void objects_close(struct mpi_pe *pe)
{
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        handles_close(&pe->tables[kind], object_destroy);
}
