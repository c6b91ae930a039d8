/* Reductions and scans of contiguous arrays with a predefined operation. They combine in rank
 * order, so floating-point results repeat bit for bit, and they work in place. */
#pragma once

#include "core/collectives/collective.h"

/* The terms give the scalar, the combiner and the count. */
struct reduction_part {
    struct part part;
    const void *source;
    void *result; /* NULL for a member that does not get one */
};

/* collective_run for a reduction in which every member waits and gets the result. */
void reduction_run_for_all(struct reduction_part *own);

extern const struct collective reduction_collective;
extern const struct collective inclusive_scan_collective;
/* Leaves the result of rank 0 alone. */
extern const struct collective exclusive_scan_collective;
