#include "mpi/handle_numbers.h"

#include "mpi/entry.h"

_Static_assert(OBJECT_KINDS < 1 << (32 - SHORT_HANDLE_BITS), "a number has room for its kind");

MPI_Fint number_of_object(const void *handle)
{
    struct mpi_pe *pe = this_pe->mpi;
    unsigned kind = pe ? (unsigned)(handle_tag((uintptr_t)handle) - pe->tables->tag) : OBJECT_KINDS;
    uint32_t shortened;
    if (kind >= OBJECT_KINDS || !handle_shorten(&pe->tables[kind], (uintptr_t)handle, &shortened))
        return 0;
    return (MPI_Fint)((kind + 1) << SHORT_HANDLE_BITS | shortened);
}

void *object_numbered(MPI_Fint number)
{
    struct mpi_pe *pe = this_pe->mpi;
    uint32_t bits = (uint32_t)number, kind = (bits >> SHORT_HANDLE_BITS) - 1;
    if (!pe || kind >= OBJECT_KINDS)
        return NULL;
    return (void *)handle_lengthen(&pe->tables[kind], bits % (1U << SHORT_HANDLE_BITS));
}

#define CONVERSIONS(type, to_number, to_handle)         \
    ROUTINE_RETURNING(MPI_Fint, to_number, type handle) \
    {                                                   \
        return number_of(handle);                       \
    }                                                   \
    ROUTINE_RETURNING(type, to_handle, MPI_Fint number) \
    {                                                   \
        return handle_numbered(number);                 \
    }

CONVERSIONS(MPI_Comm, MPI_Comm_c2f, MPI_Comm_f2c)
CONVERSIONS(MPI_Group, MPI_Group_c2f, MPI_Group_f2c)
CONVERSIONS(MPI_Datatype, MPI_Type_c2f, MPI_Type_f2c)
CONVERSIONS(MPI_Op, MPI_Op_c2f, MPI_Op_f2c)
CONVERSIONS(MPI_Info, MPI_Info_c2f, MPI_Info_f2c)
CONVERSIONS(MPI_Errhandler, MPI_Errhandler_c2f, MPI_Errhandler_f2c)
CONVERSIONS(MPI_Session, MPI_Session_c2f, MPI_Session_f2c)
CONVERSIONS(MPI_Request, MPI_Request_c2f, MPI_Request_f2c)
CONVERSIONS(MPI_Message, MPI_Message_c2f, MPI_Message_f2c)
CONVERSIONS(MPI_Win, MPI_Win_c2f, MPI_Win_f2c)
CONVERSIONS(MPI_File, MPI_File_c2f, MPI_File_f2c)
