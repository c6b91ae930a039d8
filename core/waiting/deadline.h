/* Waits that give up at a deadline.
 *
 * Deadlines are on a clock of their own. It jumps ahead when nothing else can happen, so such a
 * wait is never part of a deadlock. A scheduler may stop it and move it by hand, so that runs
 * replay. */
#pragma once

#include "core/waiting/wait.h"

#define NO_DEADLINE UINT64_MAX

/* In nanoseconds. */
uint64_t wait_clock(void);

void wait_clock_stop(void);
void wait_clock_resume(void);
void wait_clock_advance(uint64_t nanoseconds);
void wait_clock_skip_to(uint64_t time);

/* As wait_until_over, but it also returns once the clock has reached the deadline. */
void wait_until_deadline(const struct wait *wait, uint64_t deadline);

/* Of a published wait. */
uint64_t wait_deadline(const struct wait *wait);
