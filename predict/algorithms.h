/* The time of a collective, by playing through the messages of MPICH's usual algorithm for it.
 *
 * The messages of one stage share the ports fairly. They do not meet the program's other traffic.
 */
#pragma once

#include "core/collectives/group.h"
#include "core/job/op.h"

/* What a member brings. */
struct contribution {
    size_t source_bytes, result_bytes;
    const int *sources; /* as in struct op */
    int source_count;
};

/* Both arrays are by rank. The times go in as the members' arrivals, and come out as their ends. */
void algorithms_play(enum collective_pattern pattern, const struct group *group, int root,
                     const struct contribution *contributions, double *times);
