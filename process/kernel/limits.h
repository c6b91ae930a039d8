/* setrlimit. Each PE reads back its own limits and passes them on to its children. The process has
 * the widest that any PE has, so that none restricts another. */
#pragma once

#include <sys/resource.h>

/* On a PE, before it runs: those that its wrapper gave it. */
void limits_inherit(const struct rlimit given[RLIM_NLIMITS]);

/* In a child of a PE. */
void limits_enter_child(void);

/* On the supervisor, when the job is over: warns of the limits that did not hold, and lifts those
 * that did, for the job's own files. */
void limits_finish(void);
