/* The threads of the PEs: their start, their identity and their end. */
#pragma once

#include "core/job/job.h"

#include <threads.h>

/* What makes threads those of a process. A job of shmemu_run has none. */
struct thread_hooks {
    /* On the supervisor: calls `start`, which creates a main thread and returns an error number. */
    int (*start_main)(int (*start)(void *), void *argument);
    void (*count)(struct pe *pe, int change); /* before one is created, or if that fails */
    void (*begin)(void);                      /* on the thread, with its signals still blocked */
    void (*before_routine)(void);
    void (*end)(void);
};
extern const struct thread_hooks *pe_thread_hooks;

/* Starts each PE's main thread. Having said why, returns false if the system has too few. */
bool pe_threads_start(void);

/* Waits until they have ended, for a job that does not own its process. */
void pe_threads_collect(void);

/* pthread_create and thrd_create for a PE. An executable's calls come here directly, ahead of a
 * sanitizer. */
int pe_thread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                     void *argument);
int pe_c11_thread_create(thrd_t *handle, thrd_start_t routine, void *argument);

/* Ends the calling PE, from any of its threads. */
_Noreturn void pe_end(int status);

/* Makes the calling thread, whose signals are blocked, the only PE's main thread. */
void pe_thread_become(struct thread *thread, const sigset_t *mask);
