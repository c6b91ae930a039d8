/* Whose signal it is. The supervisor blocks none, and passes on what comes from outside. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* All of these are safe in a signal handler. */

enum arrival {
    ARRIVAL_NOT_OURS, /* it has been passed on, or another thread has had it */
    ARRIVAL_DIRECT,   /* it was sent to this thread */
    ARRIVAL_POSTED,   /* it was sent to this PE; the details are rewritten */
};

/* For a signal that the kernel has given to the calling thread. */
enum arrival routing_accept(siginfo_t *details);

/* Whether the calling PE, or the kernel on its account, has sent it. */
bool routing_is_from_own_process(const siginfo_t *details);
