/* A PE's children. To the kernel all are the process's, and their SIGCHLDs merge into one. So each
 * PE lists its own, and its signals are made from what the children on its list have done. */
#pragma once

#include "core/job/job.h"

#include <sys/resource.h>

/* _Fork and wait4, for a PE's libc. */
pid_t children_fork(void);
pid_t children_wait(pid_t id, int *status, int options, struct rusage *usage);

/* In a child that is about to exec: it may have come from vfork or posix_spawn. */
void children_prepare_exec(void);

/* A handler without SA_RESTART runs on this thread. */
void children_interrupt_wait(void);

/* For signal handlers: gives each PE the SIGCHLD that it is due. */
void children_report(void);
bool children_include(const struct pe *pe, pid_t id);
/* The PE whose child that is, or NULL. */
struct pe *children_parent_of(pid_t id);
