/* MPICH's binary interface, for programs that were built for it.
 *
 * The translation is part of the runtime, where MPI_Send is shmemu_mpich_MPI_Send. Two kinds of
 * library in lib/shmemu/abi lead to it. libshmemu_mpich has MPICH's names, each as one jump, so the
 * return address is still the program's; all PEs share it. Those with MPICH's SONAMEs (libraries/)
 * need that one, and hold only the variables, of which each PE has its own.
 *
 * The runtime exports the same names for mpi.h. process/image/interfaces.h says which of the two a
 * program gets. */
#pragma once

#include "core/compiler.h"

/* Where a PE has the variables that stand for Fortran's constant addresses. */
struct mpich_sentinels {
    const void *bottom, *in_place, *buffer_automatic;
    const void *status_ignore, *statuses_ignore, *errcodes_ignore, *unweighted, *weights_empty;
    void (*conversion_fn_null)(void), (*conversion_fn_null_c)(void);
};

/* Those of mpif.h and the mpi module, and those of mpi_f08. They must stay where they are. */
EXPORT void shmemu_mpich_adopt_fortran(const struct mpich_sentinels sentinels[2]);

/* Each PE calls this before the program's constructors. */
EXPORT void shmemu_mpich_adopt(void);
