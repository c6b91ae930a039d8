/* Whose signal it is. The kernel knows signals for a thread and signals for the process, and a PE
 * is neither. So a signal for a PE is counted as pending there, and a notice goes to one of its
 * threads that does not block it. If all do, each gets a notice, and the first to take its own has
 * the signal. The supervisor blocks nothing, and passes on what comes from outside. */
#pragma once

#include "core/job/job.h"

#include <signal.h>

/* With the details of the latest. Only real-time signals count past 1. */
struct pending_signal {
    _Atomic int count;
    int code;
    pid_t sender;
    uid_t user;
    union sigval value;
};

/* All of these are safe in a signal handler. */

/* As kill does for a process. */
void routing_post(struct pe *pe, const siginfo_t *details);

enum arrival {
    ARRIVAL_NOT_OURS, /* it has been passed on, or another thread has had it */
    ARRIVAL_DIRECT,   /* it was sent to this thread */
    ARRIVAL_POSTED,   /* it was sent to this PE; the details are rewritten */
};

/* For a signal that the kernel has given to the calling thread. */
enum arrival routing_accept(siginfo_t *details);

/* Whether the calling PE, or the kernel on its account, has sent it. */
bool routing_is_from_own_process(const siginfo_t *details);

/* A new thread may be the one that takes what is pending. */
void routing_begin_thread(void);
