/* The scheduler runs one PE at a time and keeps operations back for as long as the standards allow.
 * At each step it lists what may happen next, asks a strategy to choose, and logs the choice. It
 * reads only struct op, so it treats both APIs alike. It must be the innermost observer.
 *
 *   scheduler.c    what each kind of op means: whether it can be pending, and what it waits for
 *   steps.c        the occasions for a decision
 *   chaos.c        a strategy (strategy.h)
 *   transitions.c  the list of what may happen next
 *   network.c      the pending operations, and the order among them
 *   pending_op.c   the steps of one operation
 *   runners.c      one PE at a time
 *   decisions.c    the log
 *   watchdog.c     PEs that do not call the library
 *   replay.c, chaos_story.c  what the user is told
 *
 * --explore has a scheduler of its own (schedule/steer/steering.h), on the same runners. */
#pragma once

#include "core/job/observer.h"
#include "schedule/strategy.h"

extern const struct observer scheduler_observer;

/* For the jobs that follow. NULL, as at first, stands for chaos. */
void scheduler_use(const struct strategy *strategy);
