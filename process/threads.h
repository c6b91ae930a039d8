/* A PE's threads, as those of one process: they share its ID, and end with it. */
#pragma once

#include "core/job/job.h"

#include <signal.h>

/* Nothing else has much use for it, and a debugger passes it on in silence. */
enum { STOP_SIGNAL = SIGURG };

/* pe_threads.c calls these. They do nothing under shmemu_run. */
void threads_count(struct pe *pe, int change); /* before one is created, or if that fails */
void threads_begin(void);                      /* a main thread completes its PE's copy here */
void threads_stop_if_pe_has_ended(void);
void threads_end(void); /* the last one of a PE exits it */

/* pthread_create, for a PE's code and its libc. */
int threads_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument);

/* The calling thread's entry in its PE's list. */
struct task *threads_own_task(void);

/* What getpid gives the PE, and the PE that has such an ID, or NULL. */
pid_t threads_id_of(const struct pe *pe);
struct pe *threads_pe_with_id(pid_t id);

/* For a PE that exits: its other threads never run the program again. */
void threads_stop_others(void);
/* For the handler of STOP_SIGNAL, on one of those. */
void threads_stop_if_harmless(const ucontext_t *context);
