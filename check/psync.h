/* The pSync array of an active-set collective. shmemu never touches it, but other libraries do. */
#pragma once

#include "core/job/op.h"

void psync_open(void);
void psync_close(void);

/* Sees every operation. A pSync must be initialized, the same on all members, and not still in use
 * by the call before. */
void psync_observe(const struct op *op);
