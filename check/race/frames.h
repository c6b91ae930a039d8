/* Buffers on the stack, whose function must not return while they are in use. It is noticed at the
 * thread's next call, before that call's own frames can be overwritten. */
#pragma once

#include "check/race/access.h"

/* For a pending access whose call is under way. Both take the lock themselves. */
void frames_lend(struct access_record *access, const char *buffer);
void frames_check(struct call call);
