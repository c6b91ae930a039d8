/* Locks, as the detector sees them: whoever takes one learns of the releases that it could have had
 * to wait for. So shared holders learn nothing from each other. Both need the detector's lock. */
#pragma once

#include "check/race/order/agent.h"
#include "core/job/op.h"

void lock_order_acquire(struct agent *agent, const struct op *lock);
void lock_order_release(struct agent *agent, const struct op *unlock);
