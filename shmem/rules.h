/* The rules of --check that are OpenSHMEM's alone. Those that both APIs share are in check/. */
#pragma once

#include "core/job/observer.h"

/* Watches the pSync and pWrk of active-set collectives. shmemu never touches them, but other
 * libraries do. They must be large enough, and a pSync initialized, the same on all members, and
 * not still in use by the call before. */
extern const struct observer shmem_rules_observer;

/* Members must pass the same objects. Comparing them costs a round. */
static inline bool collectives_compare_buffers(void)
{
    return job.options.check;
}

/* The standard says so, but libraries do not wait for the others. */
static inline bool team_destruction_is_collective(void)
{
    return job.options.check;
}

/* The root of a small broadcast returns before the others have come. */
static inline bool roots_may_leave_early(void)
{
    return !job.options.check;
}

/* Those of shmem_align that are below the size of a pointer. */
static inline bool small_alignments_are_refused(void)
{
    return job.options.check;
}

/* In a split it is undefined with a size above 1. Otherwise the split fails, as it does for any
 * invalid triplet. */
static inline bool zero_strides_are_reported(void)
{
    return job.options.check;
}
