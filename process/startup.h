/* A PE's start and exit: constructors, main, exit handlers, destructors. */
#pragma once

/* On the PE's main thread. */
_Noreturn void startup_run(void);

/* For job_global_exit: the calling PE's exit, and then the end of the job. */
_Noreturn void startup_exit_for_job(void);
