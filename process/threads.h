/* A PE's threads, as those of one process: they share its ID, and end with it. */
#pragma once

#include "pe_threads.h"

#include <signal.h>

extern const struct thread_hooks process_thread_hooks;

/* pthread_create, for a PE's code and its libc. */
int threads_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument);

/* For a PE that exits: its other threads never run the program again. False if one has not yet
 * got to where it can stop. */
bool threads_stop_others(void);
/* For the handler of STOP_SIGNAL, on one of those. */
void threads_stop_if_harmless(const ucontext_t *context);
