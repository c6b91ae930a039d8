/* An executable as a job's program, from before its constructors to the end of the process. */
#pragma once

#include "core/job/job.h"
#include "process/start.h"

/* Whether it calls shmemu_run. Its main then runs once, as in any process. */
bool program_starts_own_jobs(void);

/* Joins the job of a launcher that waits for it, and reads the options. Having said why, returns
 * NULL if they are bad. */
const struct program *program_open(main_function *program_main, char **argv,
                                   struct options *options);

/* After the job: returns the status for main, or ends the process itself. */
int program_finish(struct outcome outcome);
