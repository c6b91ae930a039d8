/* What the kernel knows of this process's threads, and of the signals that may yet come. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct kernel_thread {
    enum {
        KERNEL_UNKNOWN, /* this system does not tell */
        KERNEL_RUNNING,
        KERNEL_IN_CALL, /* a read, a sleep, or a stop by a debugger */
        KERNEL_ON_FUTEX,
    } state;
    /* Of a futex. One that is not marked private may be in memory that is shared. */
    uintptr_t word;
    bool is_timed, is_private;
    bool is_printing; /* the call is a write to standard output or error */
};

struct kernel_thread kernel_thread_state(pid_t id);

/* Whether the word is in a page that no other process can write. False where the system does not
 * tell. */
bool kernel_memory_is_private(uintptr_t word);

/* How often it has left a core: the same twice means that it did not run in between. False if it is
 * not asleep, but running or stopped. */
bool kernel_thread_switches(pid_t id, uint64_t *switches);

/* The state alone. True where the system does not tell. */
bool kernel_thread_is_asleep(pid_t id);

/* False where the system does not tell. Safe in a signal handler. */
bool kernel_thread_blocks(pid_t id, int signal_number);

/* Whether the test holds for every thread of the process but the caller. */
bool kernel_threads_all(bool (*test)(pid_t id, void *argument), void *argument);

/* How many questions had no answer for want of a descriptor or of memory. They were answered as if
 * the system did not tell. */
unsigned kernel_shortages(void);

/* Whether the program handles a signal that a timer, a child or its user is expected to send. */
bool kernel_may_run_handler(void);

/* The handlers that are there now are not the program's, but those of whoever starts the job. */
void kernel_disregard_present_handlers(void);
