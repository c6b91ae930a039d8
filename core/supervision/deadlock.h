/* The proof of deadlock.
 *
 * A thread is stuck if it is parked for good, if it sleeps in one of our waits and the condition is
 * false, or if the kernel holds it, with no timeout, on a futex that only this process can wake:
 * pthread_join, a mutex, a condition variable, an idle OpenMP worker. Any other thread of the
 * process may yet act.
 *
 * One scan of the threads proves nothing, since a later one may have woken an earlier one. So
 * there are four, and all must find each thread in the very same sleep:
 *
 * 1. The first notes the sleeps. After it, and after the next two, no timer may be running and no
 *    operation be in flight.
 * 2. The second asks the kernel whether each sleeper really sleeps. It may be running a signal
 *    handler, or be on its way out, having seen a value that has changed since.
 * 3. The third asks again, for the handlers that those handlers have passed their signal on to.
 * 4. So the last tests the conditions when nobody can change them.
 *
 * No step rests on how long anything takes. */
#pragma once

#include "core/job/job.h"

/* For the supervisor. It costs one look at one thread as long as that thread is busy. If all
 * are stuck but a wait has a deadline, it brings that deadline forward instead. */
bool deadlock_is_proved(void);

/* Less than a proof: whether the PEs' threads were all stuck at one moment. */
bool threads_have_settled(void);

/* The look that a scan takes at a thread. The caller holds job.threads_lock. */
bool thread_is_stuck(struct thread *thread);

/* For the one thread of the runtime's own. Once it has been seen asleep, it ends no PE's wait
 * unless the observers are serializing or have pending operations. */
void deadlock_ignore_this_thread(void);

/* For the thread behind the program's run_errand, if it has one. It is idle while it sleeps. */
void deadlock_note_errand_thread(void);
