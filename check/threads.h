/* Which of a PE's threads may make a call, and which calls may be under way at the same time. */
#pragma once

#include "core/job/op.h"

void threads_open(void);
void threads_close(void);

/* Around an operation. If the first returns true, the second must follow. */
bool threads_enter(const struct op *op);
void threads_leave(const struct op *op);
