/* MPICH's handles, which are ints. A predefined one has MPICH's number. Any other is its number in
 * our Fortran (mpi/handle_numbers.h), with a bit set that no predefined one has. So there is no
 * table to keep, and a handle that is stale or of another kind becomes one that the routine
 * rejects.
 *
 * MPI_File is a pointer there, and holds such an int. */
#pragma once

#include "bindings/mpich/constants.h"
#include "mpi/handle_numbers.h"

enum { MPICH_OBJECT_BIT = 1 << 23 };

#define MPICH_FILE_HANDLES(X) X(MPI_FILE_NULL, 0)

COLD _Noreturn void refuse_more_handles(void);

static ALWAYS_INLINE int object_to_mpich(const void *handle)
{
    int number = number_of_object(handle);
    if (UNLIKELY(number & MPICH_OBJECT_BIT))
        refuse_more_handles();
    return number | MPICH_OBJECT_BIT;
}

static ALWAYS_INLINE void *object_from_mpich(int number)
{
    return number & MPICH_OBJECT_BIT ? object_numbered(number ^ MPICH_OBJECT_BIT) : NULL;
}

#define HANDLE_CASE(own, theirs) \
    case theirs:                 \
        return own;

#define HANDLES_FROM_MPICH(kind, LIST)                       \
    static ALWAYS_INLINE void *kind##_from_mpich(int number) \
    {                                                        \
        switch ((unsigned)number) {                          \
            LIST(HANDLE_CASE)                                \
        default:                                             \
            return object_from_mpich(number);                \
        }                                                    \
    }

HANDLES_FROM_MPICH(any_comm, MPICH_COMM_HANDLES)
HANDLES_FROM_MPICH(errhandler, MPICH_ERRHANDLER_HANDLES)
HANDLES_FROM_MPICH(file, MPICH_FILE_HANDLES)
HANDLES_FROM_MPICH(group, MPICH_GROUP_HANDLES)
HANDLES_FROM_MPICH(info, MPICH_INFO_HANDLES)
HANDLES_FROM_MPICH(message, MPICH_MESSAGE_HANDLES)
HANDLES_FROM_MPICH(request, MPICH_REQUEST_HANDLES)
HANDLES_FROM_MPICH(session, MPICH_SESSION_HANDLES)
HANDLES_FROM_MPICH(win, MPICH_WIN_HANDLES)

static ALWAYS_INLINE void *comm_from_mpich(int number)
{
    return LIKELY(number == MPICH_COMM_WORLD) ? MPI_COMM_WORLD : any_comm_from_mpich(number);
}

/* Datatypes and operations are too many for a switch. Their last seven bits and first bit tell
 * them apart. */
#define MPICH_SLOT(number) (((unsigned)(number) << 1 | (unsigned)(number) >> 31) % 256)

struct predefined_handle {
    unsigned number, own;
};

#define PREDEFINED_HANDLE(own, theirs) {theirs, (unsigned)(uintptr_t)(own)},

extern INTERNAL const struct predefined_handle mpich_datatypes[256], mpich_ops[256];

static ALWAYS_INLINE bool is_in_table(const struct predefined_handle *table, int number)
{
    return table[MPICH_SLOT(number)].number == (unsigned)number;
}

static ALWAYS_INLINE void *handle_in_table(const struct predefined_handle *table, int number)
{
    return (void *)(uintptr_t)table[MPICH_SLOT(number)].own;
}

static ALWAYS_INLINE void *look_up_handle(const struct predefined_handle *table, int number)
{
    return LIKELY(is_in_table(table, number)) ? handle_in_table(table, number)
                                              : object_from_mpich(number);
}

static ALWAYS_INLINE void *datatype_from_mpich(int number)
{
    return look_up_handle(mpich_datatypes, number);
}

static ALWAYS_INLINE void *op_from_mpich(int number)
{
    return look_up_handle(mpich_ops, number);
}

int predefined_to_mpich(const void *handle);

static ALWAYS_INLINE int handle_to_mpich(const void *handle)
{
    return (uintptr_t)handle < PREDEFINED_HANDLES ? predefined_to_mpich(handle)
                                                  : object_to_mpich(handle);
}
