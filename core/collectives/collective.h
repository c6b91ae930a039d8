/* The collective engine, for both APIs.
 *
 * A member's nth collective on a group is its part in the group's nth round. It publishes the part
 * and counts itself in. The last to arrive compares what all published and does the work, reading
 * and writing the members' buffers directly. Large work is cut into a share per member: those that
 * are waiting do their own, and the last to arrive does whichever are left. So a round never needs
 * a member again once it has arrived, and any number of rounds may be outstanding. */
#pragma once

#include "core/collectives/mismatch.h"
#include "core/collectives/part.h"
#include "core/waiting/wait.h"

#include <stdbool.h>
#include <stdio.h>

/* For a begin whose shares would move so many bytes in all. If that is too little to be worth
 * handing out, runs them itself and returns false. */
bool round_needs_help(const struct round *round, size_t bytes);

/* Arrives, and never blocks. */
void collective_start(struct part *part);

/* Does this member's share if it is due, and tells whether the round is done. */
bool collective_test(struct part *part);

void collective_wait(struct part *part, struct call call);

/* Starts and waits. */
void collective_run(struct part *part);

/* A barrier in which rank 0 also tells the others one value. Returns false, on every member, if
 * they differ in their collective or their terms. Each must then go on to collective_run, where
 * that can be explained or settled. The collective's own functions are not called. */
bool collective_agree(const struct part *part, size_t *value);

/* A sender of at most this many bytes may leave early, as in real libraries. */
enum { COLLECTIVE_EARLY_BYTES = 1024 };

/* Whether it may do so now: not when it is already far ahead. Each API's rules also have a say. */
bool collective_may_leave_early(const struct group *group, int rank);

/* Arrives with a part from allocate that holds its own copy of the data; the engine frees it. */
void collective_start_and_abandon(struct part *part);

/* For waiting on several things at once. Both change nothing, as struct wait asks. */
bool collective_is_done(const struct part *part);
void collective_describe(const struct part *part, FILE *out);

extern const struct collective barrier_collective;

/* collective_run for a barrier, with one call fewer on the way. */
void collective_barrier(struct call call, struct group *group, int rank);
