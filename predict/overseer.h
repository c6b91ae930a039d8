/* The predictor's one thread, for PEs that keep the turn and do not call the library. Such a PE may
 * be waiting for the others, in a spin or in the kernel, so they must be let go on beside it. */
#pragma once

#include <stdbool.h>

/* Having said why, returns false if the thread cannot start. */
bool overseer_start(void);

void overseer_stop(void);

/* The first PE that others went on beside with nothing to keep them in order, or -1. */
int overseer_first_unordered(void);
