/* A PE may have closed or redirected its standard error, and changed its folder. So what the
 * runtime reads or prints on a PE's behalf goes through one more thread, which has the job's. It
 * also writes out the lines that have waited long enough. The supervisor cannot do this: it may be
 * waiting for a lock that the PE holds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* On the supervisor. Having said why, returns false if it cannot. `release` writes out those lines,
 * and tells how soon to call it again. */
bool errands_start(uint64_t (*release)(void));

/* Returns once the errand has run. It must take no lock that a PE may hold. */
void errands_run(void (*errand)(void *), void *argument);

/* Some line has begun to wait. */
void errands_note_waiting_line(void);
