/* The threads of the PEs: their start, their identity and their end. */
#pragma once

#include "core/job/job.h"

#include <threads.h>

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
