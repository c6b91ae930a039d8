/* setrlimit. Each PE reads back its own limits and passes them on to its children. The process has
 * the widest that any PE has, so that none restricts another. A PE's lower ones are enforced by
 * limit_guards.h, libc/memory_limit.h and signals/timers.h. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <sys/resource.h>

/* A bit for each resource of which some PE has lowered its limit. */
extern INTERNAL _Atomic unsigned limits_lowered;

rlim_t limits_look_up(__rlimit_resource_t resource);

/* The calling PE's soft limit, if the kernel may not hold it to that; or else RLIM_INFINITY. */
static inline rlim_t limit_to_enforce(__rlimit_resource_t resource)
{
    return limits_lowered & 1U << resource ? limits_look_up(resource) : RLIM_INFINITY;
}

/* Whether RLIMIT_NPROC may leave the PE room for a thread or a child. */
bool limits_allow_task(void);

/* On a PE, before it runs: those that its wrapper gave it. */
void limits_inherit(const struct rlimit given[RLIM_NLIMITS]);

/* In a child that fork has made; in any child, or a PE that is alone. */
void limits_enter_fork(void);
void limits_prepare_exec(void);

/* On the supervisor, when the job is over: lifts the PEs' limits, for the job's own files. */
void limits_finish(void);
