/* Accesses to memory that is not symmetric, such as MPI's windows. They are not checked, but the
 * memory may hold a flag, so each passes order on: it releases to its peer's memory as it is
 * issued, and acquires from there when it may have read. All need the detector's lock. */
#pragma once

#include "check/race/order/agent.h"
#include "core/job/op.h"

/* Before and after the access's call. */
void window_order_issue(struct agent *agent, const struct op *access);
void window_order_return(struct agent *agent, const struct op *access);

void window_order_complete(struct agent *agent, const struct op *completion);
void window_order_sync(struct agent *agent, const struct op *sync);

void window_order_close(void);
