/* What the system allows one process, stretched over a job that stands for many. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As large as `ulimit -s` makes a process's stack. */
size_t resources_stack_size(int npes);

/* Having said why, returns false if the job cannot fit. */
bool resources_claim(void);
