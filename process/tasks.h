/* The threads of each PE as the kernel knows them, and the ID that stands for the PE. */
#pragma once

#include "core/job/job.h"

#include <signal.h>

/* Stops the threads of a PE that has ended. Nothing else has much use for it, and a debugger passes
 * it on in silence. */
enum { STOP_SIGNAL = SIGURG };

/* Signal handlers read a PE's list, so a task is never freed: with the ID 0 it is there to be taken
 * again. */
struct task {
    _Atomic pid_t id;
    _Atomic pid_t counted_id; /* the same, until its CPU time is among that of the ended threads */
    _Atomic uint64_t awaited; /* in sigwait: a signal_bit for each */
    char *_Atomic thread_pointer; /* it stays valid under copies_hold; or NULL */
    struct task *next;
};

/* For the calling thread. */
void tasks_add(void);
void tasks_remove(void);
struct task *own_task(void);

/* What getpid gives the PE, and the PE that has such an ID, or NULL. */
pid_t id_of_pe(const struct pe *pe);
struct pe *pe_with_id(pid_t id);

/* What the program is told, which under --explore is the same in every run; and the way back. */
pid_t shown_id_of_pe(const struct pe *pe);
pid_t kernel_id_for(pid_t id);
