/* The one thread of chaos, for PEs that do not call the library.
 *
 * While turns are taken, it ends them when a PE keeps the others waiting too long. After that, it
 * delivers what is held by the clock. */
#pragma once

#include <stdbool.h>

/* Having said why, returns false if the thread cannot start. */
bool watchdog_start(void);

void watchdog_stop(void);
