/* The runtime exports MPI's names for the binary interface of mpi.h, and libshmemu_mpich exports
 * the same names for MPICH's. Which of them the loader finds first is chance. So once a PE needs
 * that library, every use of such a name by its executable is bound to it, and code built for mpi.h
 * is refused: the two could not pass each other a handle. */
#pragma once

#include "process/image/executables.h"

/* What to bind a name to that the loader found in the runtime, or NULL to leave it. */
void *interfaces_translate(const struct executable *executable, const char *name);

/* Fortran's MPI_IN_PLACE and its like are known by their addresses, and each library that uses them
 * defines them too. This gives the one definition that an opened library must share with the
 * stand-ins, or NULL for any other name. */
void *interfaces_variable(const struct executable *executable, const char *name);

/* For each private object before it is copied. Having said why, returns false. */
bool interfaces_agree(const struct executable *executable, const struct elf_object *newcomer);
