/* The routines that only Fortran has. shared.F90 declares them. */
#include "bindings/fortran/sections.h"

#define EXPORTED_AS(name, function) \
    __attribute__((visibility("default"), weak, alias(#function))) __typeof__(function) name

static void size_of(const union descriptor *variable, int *size, int *error)
{
    *size = (int)variable->own.element_size;
    if (error)
        *error = MPI_SUCCESS;
}

EXPORTED_AS(mpi_sizeof_, size_of);
EXPORTED_AS(pmpi_sizeof_, size_of);

/* Its work is done by being a call that the compiler cannot see into. */
static void sync_register(void)
{
}

EXPORTED_AS(mpi_f_sync_reg_, sync_register);
EXPORTED_AS(pmpi_f_sync_reg_, sync_register);

static void copy_status(const MPI_Status *from, MPI_Status *to, int *error)
{
    *to = *from;
    if (error)
        *error = MPI_SUCCESS;
}

EXPORTED_AS(mpi_status_f2f08_, copy_status);
EXPORTED_AS(pmpi_status_f2f08_, copy_status);
EXPORTED_AS(mpi_status_f082f_, copy_status);
EXPORTED_AS(pmpi_status_f082f_, copy_status);
