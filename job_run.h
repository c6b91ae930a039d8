/* The way in for both kinds of program: an executable's start-up code, and shmemu_run. */
#pragma once

#include "core/job/ending.h"
#include "core/job/job.h"

/* Runs one job, supervising it from the calling thread, until its output is flushed. */
struct outcome job_run(const struct options *options, const struct program *program,
                       char *const *argv);
