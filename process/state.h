/* What libc would keep for a process, kept for each PE. */
#pragma once

#include "core/job.h"
#include "process/life.h"

struct process_pe {
    char **argv;
    struct exit_handlers exit_handlers;
};

/* False on the supervisor, and on the threads that libc starts for itself. */
static inline bool has_own_state(void)
{
    return this_pe->process;
}

/* The calling PE's. The threads of no PE share one more. */
struct process_pe *own_state(void);

/* Whether this is a process that a PE has started with fork or vfork. */
bool is_in_child(void);
