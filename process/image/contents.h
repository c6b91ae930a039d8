/* What the program and its libraries hold, for --explore. */
#pragma once

#include "core/job/op.h"

/* The calling PE's global and thread-local variables. */
void contents_visit_variables(region_visitor *visit, void *context);

/* Of the files of the program and of the libraries that are not the system's. */
uint64_t contents_fingerprint(void);
