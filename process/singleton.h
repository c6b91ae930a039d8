/* The job of core/job/singleton.h. The thread that asks becomes its PE, in the libraries as they
 * are, and a new thread supervises. */
#pragma once

#include "core/job/job.h"

typedef struct outcome job_runner(const struct options *options, const struct program *program,
                                  char *const *argv);

/* Returns false if the process is of another kind, or has begun its job on another thread. */
bool singleton_start(job_runner *run);

/* For the runner, in place of starting threads when the program has no `run`. */
bool singleton_release_pe(void);
