/* The proof of deadlock.
 *
 * A thread is stuck if it has stopped for good, if it sleeps in one of our waits and the condition
 * is false, or if the kernel holds it, with no timeout, on a futex that only this process can wake:
 * pthread_join, a mutex, a condition variable, an idle OpenMP worker. Any other thread of the
 * process may yet act. One look at each thread proves nothing, since a later one may have woken an
 * earlier one. But if a second look finds them all stuck in the very same sleeps, then all were
 * stuck at once in between, and the conditions were tested when nobody could change them. */
#pragma once

#include "core/job.h"

/* For the supervisor. It costs one look at one thread as long as that thread is busy. */
bool deadlock_is_proved(void);

/* The look that the proof takes at a thread. The caller holds job.threads_lock. */
bool thread_is_stuck(struct thread *thread);

/* For a thread of the runtime's own, which never ends a PE's wait unless job.in_flight says so. */
void deadlock_ignore_this_thread(void);
