/* Handles as integers, for libraries that pass them through Fortran's interface. A predefined
 * handle is its own number; any other gets one when it is first asked for. */
#include "core/hash.h"
#include "core/memory.h"
#include "mpi/entry.h"

#include <stdlib.h>
#include <uthash.h>

enum { FIRST_NUMBER = 4096 };

struct numbered_handle {
    void *handle;
    MPI_Fint number;
    UT_hash_handle by_number, by_handle;
};

void numbered_handles_close(struct mpi_pe *pe)
{
    struct numbered_handle *numbered, *next;
    HASH_CLEAR(by_handle, pe->numbers_by_handle);
    HASH_ITER(by_number, pe->handles_by_number, numbered, next) {
        HASH_DELETE(by_number, pe->handles_by_number, numbered);
        free(numbered);
    }
}

static MPI_Fint number_of(struct call call, void *handle)
{
    if ((uintptr_t)handle < FIRST_NUMBER)
        return (MPI_Fint)(uintptr_t)handle;
    struct mpi_pe *pe = mpi_state(call);
    struct numbered_handle *numbered;
    pthread_mutex_lock(&pe->lock);
    unsigned hash = hash_handle(handle);
    HASH_FIND_BYHASHVALUE(by_handle, pe->numbers_by_handle, &handle, sizeof handle, hash, numbered);
    if (!numbered) {
        numbered = allocate(1, sizeof *numbered);
        numbered->handle = handle;
        numbered->number = FIRST_NUMBER + (MPI_Fint)HASH_CNT(by_number, pe->handles_by_number);
        HASH_ADD_BYHASHVALUE(by_handle, pe->numbers_by_handle, handle, sizeof handle, hash,
                             numbered);
        hash = hash_serial(0, (unsigned)numbered->number);
        HASH_ADD_BYHASHVALUE(by_number, pe->handles_by_number, number, sizeof(MPI_Fint), hash,
                             numbered);
    }
    pthread_mutex_unlock(&pe->lock);
    return numbered->number;
}

static void *handle_numbered(struct call call, MPI_Fint number)
{
    if (number >= 0 && number < FIRST_NUMBER)
        return (void *)(uintptr_t)number;
    struct mpi_pe *pe = mpi_state(call);
    struct numbered_handle *numbered;
    pthread_mutex_lock(&pe->lock);
    unsigned hash = hash_serial(0, (unsigned)number);
    HASH_FIND_BYHASHVALUE(by_number, pe->handles_by_number, &number, sizeof number, hash, numbered);
    pthread_mutex_unlock(&pe->lock);
    return numbered ? numbered->handle : NULL;
}

#define CONVERSIONS(type, to_number, to_handle)         \
    ROUTINE_RETURNING(MPI_Fint, to_number, type handle) \
    {                                                   \
        return number_of(this_call, handle);            \
    }                                                   \
    ROUTINE_RETURNING(type, to_handle, MPI_Fint number) \
    {                                                   \
        return handle_numbered(this_call, number);      \
    }

CONVERSIONS(MPI_Comm, MPI_Comm_c2f, MPI_Comm_f2c)
CONVERSIONS(MPI_Group, MPI_Group_c2f, MPI_Group_f2c)
CONVERSIONS(MPI_Datatype, MPI_Type_c2f, MPI_Type_f2c)
CONVERSIONS(MPI_Op, MPI_Op_c2f, MPI_Op_f2c)
CONVERSIONS(MPI_Info, MPI_Info_c2f, MPI_Info_f2c)
CONVERSIONS(MPI_Errhandler, MPI_Errhandler_c2f, MPI_Errhandler_f2c)
CONVERSIONS(MPI_Request, MPI_Request_c2f, MPI_Request_f2c)
CONVERSIONS(MPI_Message, MPI_Message_c2f, MPI_Message_f2c)
CONVERSIONS(MPI_Win, MPI_Win_c2f, MPI_Win_f2c)
