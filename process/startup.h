/* A PE's start and exit: constructors, main, exit handlers, destructors. */
#pragma once

#include "process/start.h"

/* On the PE's main thread. */
_Noreturn void startup_run(main_function *program_main);

/* For job_global_exit: the calling PE's exit, and then the end of the job. */
_Noreturn void startup_exit_for_job(void);
