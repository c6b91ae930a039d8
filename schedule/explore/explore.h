/* --explore and --replay.
 *
 *   explore.c         the two options, and what the user is told
 *   search.c          which runs to make
 *   wakeup_tree.c     those that are waiting
 *   reversals.c       how one run leads to others
 *   happens_before.c  the order within one
 *   unbuffered.c      deadlocks that buffering hides
 *   reduction.c       the simplest run that fails
 *   workers.c, input.c, progress.c, token.c
 *
 * The scheduler inside each run is in schedule/steer. */
#pragma once

#include "core/job/job.h"

static inline bool job_is_steered(void)
{
    return job.options.explore || job.options.replay;
}

/* Once the program is loaded, and before there are threads. Returns true in a process that is to
 * run the job, under steering_observer. Otherwise all is over, with that outcome. */
bool explore_begin(bool (*is_rebuilt)(int pe), struct outcome *outcome);

/* After a run. */
void explore_end(struct outcome outcome);
