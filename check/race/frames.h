/* Buffers on the stack, whose function must not return while they are in use. It is noticed at the
 * thread's next call, before that call's own frames can be overwritten. */
#pragma once

#include "check/race/access.h"

/* For a pending access whose call is under way. Both take the lock themselves. */
void frames_lend(struct access_record *access, const char *buffer);
void frames_check(struct call call);

/* For a window, which other PEs look at. Only a main thread's stack is sure to last that long. */
const struct return_slot *frames_find_lasting(struct call call, const char *variable);
