/* The work of reductions and scans. All combine from rank 0 upwards, whether or not the operation
 * commutes: ((x0 op x1) op x2) op ... In an intercommunicator, those are the remote ranks. */
#pragma once

#include "mpi/collectives/collective.h"
#include "mpi/collectives/kernels.h"

/* Whether core/collectives/reduction.h can do the work. */
static inline bool has_core_kernel(const struct mpi_part *part)
{
    return part->reducer.kernel && is_core_scalar(part->send.data.type);
}

extern const struct mpi_collective reducing, reducing_to_all, scanning, scanning_exclusively,
    reducing_and_scattering, reducing_across, reducing_across_to_all;
