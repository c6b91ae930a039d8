/* A PE's threads, as those of one process: they share its ID, and end with it. */
#pragma once

#include "pe_threads.h"

#include <signal.h>

/* Nothing else has much use for it, and a debugger passes it on in silence. */
enum { STOP_SIGNAL = SIGURG };

extern const struct thread_hooks process_thread_hooks;

/* pthread_create, for a PE's code and its libc. */
int threads_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument);

/* For a PE that exits: its other threads never run the program again. */
void threads_stop_others(void);
/* For the handler of STOP_SIGNAL, on one of those. */
void threads_stop_if_harmless(const ucontext_t *context);
