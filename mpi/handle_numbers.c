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

/* Fortran's integers serve as those of the standard binary interface. */
#define BOTH_CONVERSIONS(type, prefix)            \
    CONVERSIONS(type, prefix##_c2f, prefix##_f2c) \
    CONVERSIONS(type, prefix##_toint, prefix##_fromint)

BOTH_CONVERSIONS(MPI_Comm, MPI_Comm)
BOTH_CONVERSIONS(MPI_Errhandler, MPI_Errhandler)
BOTH_CONVERSIONS(MPI_File, MPI_File)
BOTH_CONVERSIONS(MPI_Group, MPI_Group)
BOTH_CONVERSIONS(MPI_Info, MPI_Info)
BOTH_CONVERSIONS(MPI_Message, MPI_Message)
BOTH_CONVERSIONS(MPI_Op, MPI_Op)
BOTH_CONVERSIONS(MPI_Request, MPI_Request)
BOTH_CONVERSIONS(MPI_Session, MPI_Session)
BOTH_CONVERSIONS(MPI_Datatype, MPI_Type)
BOTH_CONVERSIONS(MPI_Win, MPI_Win)
