/* The list of what may happen next, for strategies: first each PE going on, then each pending
 * operation taking a step. Whether one is enabled is found only when it is asked, so a strategy
 * that looks at a few does not pay for thousands. All need the scheduler's lock. */
#pragma once

#include "schedule/network.h"
#include "schedule/strategy.h"

size_t transitions_count(void);
struct transition transition_at(size_t index);
bool transition_is_enabled(const struct decision *decision, size_t index);

/* The first enabled one from this index on, or TRANSITION_NONE. */
struct transition transition_first_enabled(const struct decision *decision, size_t index);

/* The next step on the way to this operation's arrival: its own, or that of one ahead of it.
 * TRANSITION_NONE if the calling thread cannot take that step. */
struct transition transition_towards(const struct pending_op *pending);

static inline struct transition transition_to_run(int pe)
{
    return (struct transition){TRANSITION_RUN, pe, 0};
}
