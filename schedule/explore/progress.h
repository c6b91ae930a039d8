/* The line that --explore keeps up to date on a terminal. */
#pragma once

#include <stdint.h>

struct progress {
    uint64_t schedules, runs;
    double seconds;
    double runs_left; /* an estimate */
};

/* Does nothing elsewhere, or if it has just been shown. */
void progress_show(struct progress progress);
void progress_clear(void);
