/* Procedures of the program that the library calls. An operation, an error handler and a keyval are
 * told that theirs are Fortran's once they are made. The others are called through C functions. */
#pragma once

#include "mpi/attributes.h"

/* C's constant for a predefined procedure, such as MPI_COMM_DUP_FN; otherwise the same. */
any_function *procedure_in_c(any_function *procedure);

/* In place of the bodies of those names. */
int fortran_MPI_Grequest_start(struct call call, any_function *query, any_function *release,
                               any_function *cancel, const MPI_Aint *state, MPI_Request *request);
int fortran_MPI_Register_datarep(struct call call, const char *name, any_function *read,
                                 any_function *write, any_function *extent, const MPI_Aint *state);
int fortran_MPI_Register_datarep_c(struct call call, const char *name, any_function *read,
                                   any_function *write, any_function *extent,
                                   const MPI_Aint *state);
