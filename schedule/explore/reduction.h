/* From a run that fails to one that fails the same way with the fewest departures from the plain
 * order: none can be left out (delta debugging; Zeller and Hildebrandt, 2002). */
#pragma once

#include "schedule/explore/workers.h"

/* Makes runs in the slot, which holds the failed one, and in the spare. Leaves the slot with a plan
 * that has no steps. Returns false, and leaves the plan as it was, if the run passes when it is
 * made again. */
bool reduce_failure(struct slot *slot, struct slot *spare, double seconds);

/* Gives a slot that has been run a plan with no steps that does the same. */
void plan_as_described(struct slot *slot);
