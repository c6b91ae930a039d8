/* Stands in for MPICH's C library. Its routines are in libshmemu_mpich. */
#include "bindings/mpich/interface.h"
#include "bindings/mpich/values.h"

#include <stddef.h>

#pragma GCC visibility push(default)

/* A program reads these at run time, so they have the values of our mpi.h. */
int *const MPI_UNWEIGHTED = (int *)10;
int *const MPI_WEIGHTS_EMPTY = (int *)11;
void *const MPI_T_PVAR_ALL_HANDLES = (void *)1;

/* The Fortran library sets these two. */
void *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

struct mpich_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
void *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
void *MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;

/* gfortran's, for MPICH's own Fortran library */
int MPIR_fortran_true = 1, MPIR_fortran_false = 0;

#pragma GCC visibility pop

static __attribute__((constructor)) void adopt(void)
{
    shmemu_mpich_adopt();
}
