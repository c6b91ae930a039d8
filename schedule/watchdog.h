/* The scheduler's one thread, for PEs that do not call the library.
 *
 * While one PE runs at a time, it sets them all free if that PE keeps the others waiting too long.
 * After that, it delivers pending operations by the clock. */
#pragma once

#include <stdbool.h>

/* Having said why, returns false if the thread cannot start. */
bool watchdog_start(void);

void watchdog_stop(void);
