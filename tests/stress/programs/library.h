/* A library with state of each kind. A stress job links one build of it, and opens another. */
#pragma once

#include <mpi.h>

/* Adds to a total that starts at 0. Returns the sum of all PEs' totals, or -1 if the library's
 * state is not as this PE left it. */
long library_add(long amount, MPI_Comm comm);
