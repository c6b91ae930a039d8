/* The collectives that only move data. Each block is copied once, from its sender's buffer to its
 * receiver's. A root that is in place has no layout for its own block, and in an intercommunicator
 * the root's whole group counts as in place. A member of the other
 * collectives that is in place sends from its receiving layout. */
#pragma once

#include "mpi/collectives/collective.h"

extern const struct mpi_collective broadcasting, gathering, scattering, gathering_to_all,
    exchanging_with_all, gathering_from_neighbors, exchanging_with_neighbors;
