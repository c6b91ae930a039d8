/* What the kernel and the loader would keep for a process, kept for each PE. It starts zeroed. */
#pragma once

#include "core/job/job.h"
#include "process/image/libraries.h"
#include "process/kernel/cpu_time.h"
#include "process/signals/routing.h"
#include "process/signals/timers.h"

#include <signal.h>
#include <unistd.h>

/* One of a PE's threads. Signal handlers read the list, so an entry is never freed: with the ID 0
 * it is there to be taken again. */
struct task {
    _Atomic pid_t id;
    _Atomic uint64_t awaited; /* in sigwait: a signal_bit for each */
    struct task *next;
};

struct process_pe {
    char **argv;
    _Atomic bool has_streams, is_ending;
    struct libraries libraries;
    struct key *_Atomic keys;

    struct task *_Atomic tasks;
    _Atomic pid_t main_thread_id;
    void *main_thread_vector; /* without a pointer to its start, valgrind calls it a leak */
    _Atomic int thread_count;
    _Atomic bool has_started_threads;

    struct child *_Atomic children;
    struct usage ended_threads, reaped_children;
    struct limit *_Atomic limits; /* by resource; NULL until it first sets one */

    struct sigaction *_Atomic actions; /* by number; NULL until it first sets one */
    _Atomic uint64_t watched_signals;
    struct timers timers;
    struct pending_signal pending[NSIG];
};

/* False on the supervisor, and on the other threads of no PE. */
static inline bool has_own_state(void)
{
    return this_pe->process;
}

/* The calling PE's. The threads of no PE share one more. */
static inline struct process_pe *own_state(void)
{
    extern struct process_pe state_of_no_pe;
    return has_own_state() ? this_pe->process : &state_of_no_pe;
}

extern INTERNAL pid_t job_pid;

/* Whether this is a process that a PE has started with fork or vfork. */
static inline bool is_in_child(void)
{
    return getpid() != job_pid;
}

/* Otherwise the kernel's own answers are the right ones. */
static inline bool is_in_pe(void)
{
    return has_own_state() && !is_in_child();
}
