/* The scheduler's one thread, for PEs that do not call the library.
 *
 * While one PE runs at a time, it sets them all free if that PE keeps the others waiting too long.
 * After that, it delivers pending operations by the clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All need the scheduler's lock. */
struct watched_scheduler {
    void (*leave)(int pe);    /* it has crashed */
    bool (*is_held_up)(void); /* by the running PE, besides PEs whose waits are over */
    uint64_t (*tick)(void);   /* as step_at_tick */
    uint64_t patience;        /* how many times the usual time a PE may stay away */
};

/* Having said why, returns false if the thread cannot start. */
bool watchdog_start(const struct watched_scheduler *scheduler);

void watchdog_stop(void);
