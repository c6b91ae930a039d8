/* One run of a command that does not start its own PEs: a process for each rank.
 *
 *     spawn        starts them                 server    talks to those that reach a program
 *     relay        passes their output on      arrivals  decides which belong together
 *     sinks        writes it                   hosting   makes a job of those
 *     verdicts     --expect and --timeout      jobs      releases its ranks as it ends
 *     descendants  finds what they started     events    the loop in which all this waits
 *
 * This runs in a child of the launcher, so that one of the two is left to end the ranks when the
 * other is killed. As under other launchers each rank has a process group, in which `kill 0` stays.
 * They are in a session apart, where they may read and write the terminal without being stopped,
 * and the launcher passes the terminal's signals on. */
#pragma once

#include "tools/launcher/launcher.h"

#include <signal.h>

struct run_report {
    struct outcome outcome;
    int interruption; /* the signal that has asked it to stop, or 0 */
};

/* The signals are those to pass on, with SIGCHLD; the launcher queues its own with their sender as
 * the value, or 0 for the terminal. They are blocked, and were not in the original
 * mask. No process is left when it returns. */
struct run_report run_ranks(const struct request *request, const sigset_t *signals,
                            const sigset_t *original_mask);
