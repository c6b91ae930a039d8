/* The routines that MPICH has besides the standard's. */
#pragma once

#include "core/call.h"

/* Raises MPI_ERR_UNSUPPORTED_OPERATION, and returns MPICH's code for it. The routine's first
 * argument says whose handler takes it, if that is a communicator. */
int reject_extension(struct call call, int first_argument);
