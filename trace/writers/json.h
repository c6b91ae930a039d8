/* What the trace and the report's data have in common. */
#pragma once

#include "trace/profile.h"

#include <jansson.h>

/* Any bytes as a string: those that are not UTF-8 become U+FFFD. NULL gives null. */
json_t *json_text(const char *bytes);

json_t *json_count(uint64_t count);

/* {calls, bytes, time_ns, wait_ns} */
json_t *json_totals(struct call_totals totals);

/* The command, how the job ended, its totals and what the timeline left out. */
json_t *json_job(const struct profile *profile);

/* Arrays, in the order of the profile's path and cures. */
json_t *json_path(const struct profile *profile);
json_t *json_savings(const struct profile *profile);

const char *activity_name(enum activity activity);
