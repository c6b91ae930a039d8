/* Sessions. One has an error handler, hints and a buffer, so it is a communicator with no group,
 * under a handle of its own kind. */
#pragma once

#include "mpi/communicators/comm.h"

/* From here on, the entry's errors go to its handler. MPI_COMM_WORLD on an error. */
struct comm *session_of(struct entry *entry, MPI_Session handle);

/* The calling PE's process set of that name, as consecutive PEs. */
struct process_set {
    int first, size; /* the size is 0 if there is no such set */
};

struct process_set process_set_named(const char *name);
