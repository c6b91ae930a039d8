/* Handles as Fortran's integers. A predefined handle is its own number. Any other's is its kind and
 * its short form (core/job/handles.h), so it takes no memory, and one that is stale or of another
 * kind is recognized. What is not valid becomes 0, which is no handle in either language. */
#pragma once

#include "mpi/abi.h"

#include <stdbool.h>

enum { PREDEFINED_HANDLES = 4096 };

MPI_Fint number_of_object(const void *handle);
void *object_numbered(MPI_Fint number);

static inline MPI_Fint number_of(const void *handle)
{
    return (uintptr_t)handle < PREDEFINED_HANDLES ? (MPI_Fint)(uintptr_t)handle
                                                  : number_of_object(handle);
}

static ALWAYS_INLINE void *handle_numbered(MPI_Fint number)
{
    return (unsigned)number < PREDEFINED_HANDLES ? (void *)(uintptr_t)number
                                                 : object_numbered(number);
}

/* A handle as a callback of the program takes it. If that is an int, it is the low half. */
static inline void *handle_for_callback(const void *handle, bool is_fortran)
{
    if (this_pe->foreign_abi)
        return (void *)(intptr_t)this_pe->foreign_abi->handle_to_program(handle);
    return is_fortran ? (void *)(intptr_t)number_of(handle) : (void *)handle;
}
