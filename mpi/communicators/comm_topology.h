/* What the routines of every kind of topology need of a communicator. */
#pragma once

#include "mpi/communicators/comm.h"
#include "mpi/communicators/topology.h"

enum { ANY_TOPOLOGY = 0 };

/* The topology of a communicator, which becomes the entry's. On an error it is empty. */
const struct topology *topology_of(struct entry *entry, MPI_Comm handle, int kind);

/* Collective: a communicator of the parent's first so many ranks, or NULL for the others. */
struct comm *comm_of_first_ranks(struct entry *entry, struct comm *parent, long size);
