/* The occasions on which the scheduler decides what happens next. Each asks the strategy for one
 * transition after another and takes it, until the caller can go on. All need the scheduler's lock,
 * and let go of it while other PEs run. */
#pragma once

#include "core/waiting/wait.h"
#include "schedule/network.h"

void step_at_start(void);

/* Before and after each operation. */
void step_at_call(struct call call);

/* Takes the operation over. */
void step_at_issue(struct pending_op *pending);

/* Both return when the filter is empty. During the first, other PEs may run. */
void step_until_complete(const struct op_filter *awaited);
void step_until_drained(const struct op_filter *awaited);

/* Returns true when the wait is over, or false when threads run freely. */
bool step_at_block(const struct wait *wait);

/* The PE will never run again. */
void step_at_exit(int pe);

/* Once threads run freely, the clock delivers what no call does. Returns the nanoseconds until it
 * is to be asked again, or 0 if there was nothing to deliver. */
uint64_t step_at_tick(void);
