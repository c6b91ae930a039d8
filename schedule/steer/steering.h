/* The scheduler of --explore and --replay. Like that of chaos it runs one PE at a time and keeps
 * operations back. But it stops a PE only where the order can matter, follows a plan, and leaves a
 * record of what depends on what (schedule/execution.h). It must be the innermost observer.
 *
 *   steering.c                        the observer
 *   transfers.c, messages.c, waits.c  from ops to actors
 *   turns.c                           one step after another
 *   choices.c, orders.c, departures.c which one
 *   polling.c, pe_state.c             loops that change nothing
 *   actors.c, milestones.c, requests.c, locations.c, recording.c
 *
 * It serves one job, which owns its process. */
#pragma once

#include "core/job/observer.h"
#include "schedule/execution.h"

extern const struct observer steering_observer;

/* Before it opens. A record with no arrays gets only facts. */
void steering_follow(const struct plan *plan, struct record *record, bool (*is_rebuilt)(int pe));
