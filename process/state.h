/* What the kernel and the loader would keep for a process, kept for each PE. It starts zeroed. */
#pragma once

#include "core/job/job.h"

#include <signal.h>
#include <unistd.h>

struct process_pe {
    char **argv;
    _Atomic bool has_streams, has_unbuffered_python, is_ending;
    struct key *_Atomic keys;

    struct task *_Atomic tasks;
    _Atomic pid_t main_thread_id;
    void *main_thread_vector; /* without a pointer to its start, valgrind calls it a leak */
    _Atomic int thread_count;
    _Atomic bool has_started_threads;

    struct child *_Atomic children;
    struct locked_file *locked_files;
    struct rlimit *_Atomic limits; /* by resource; NULL until it first sets one */
    _Atomic size_t counted_memory; /* see libc/memory_limit.h */
    _Atomic bool leads_group;
    _Atomic long resident_peak, time_at_survey, jobs_faults_at_survey; /* see kernel/resident.h */

    struct timer *_Atomic timers;
    struct sigaction *_Atomic actions; /* by number; NULL until it first sets one */
    _Atomic uint64_t watched_signals;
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
