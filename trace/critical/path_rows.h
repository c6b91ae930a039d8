/* The job's critical path, by source line. */
#pragma once

#include "trace/profile.h"

/* Fills in the profile's path, and its sites' share of it and savings. It has its tracks. */
void path_rows_add(struct profile *profile, const struct lanes *lanes, double nanoseconds_per_tick);
