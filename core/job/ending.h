/* How threads, PEs and the job end, and with what status. */
#pragma once

#include "core/compiler.h"
#include "core/job/job.h"
#include "core/status.h"

/* Asks the supervisor to end the job. The first request decides the outcome, and gets true. Other
 * PEs run on for a moment, until they block, so that what they were about to print is not lost.
 * Safe in a signal handler. */
bool job_request_end(struct outcome outcome);

/* Requests the end and stops the calling thread. */
_Noreturn void job_end(int status);

/* The same, after the calling PE's exit handlers: shmem_global_exit. */
_Noreturn void job_global_exit(int status);

/* A limit was reached: prints "shmemu: ..." and ends the job with status 2. */
_Noreturn void job_refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes status the job's, unless an earlier one was nonzero. The job goes on. */
void job_note_status(int status);

/* The calling PE has exited. One that fails before it has finalized ends the job. */
void job_note_pe_exit(int status);

/* The calling PE is on its way to exit with this status, and its language finalizes for it. Others
 * may finish. If they wait for it instead, that is no finding: the job ends with the status. */
void job_note_failing(int status);
/* That of the first such PE, or 0. */
int job_failing_status(void);

bool job_end_is_requested(void);
bool job_all_pes_exited(void);
struct outcome job_outcome(void);

/* Before each job, and before job_open. */
void job_reset_ending(void);

/* Has the supervisor look at the job again: it sleeps on the counter. Safe in a signal handler. */
void job_wake_supervisor(void);
extern INTERNAL _Atomic uint32_t supervisor_wakeups;

/* The calling thread never runs the program again. Its stack stays as it is if the job owns the
 * process; otherwise it is unwound, so that the thread can be collected. */
_Noreturn void thread_stop(void);

/* Slow paths begin with this: it is how the PEs of a job that ended early come to stop. */
static inline void thread_stop_if_job_is_over(void)
{
    if (UNLIKELY(atomic_load_explicit(&job.is_over, memory_order_relaxed)) && this_thread)
        thread_stop();
}
