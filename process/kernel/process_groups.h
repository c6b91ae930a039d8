/* A launcher makes each rank the leader of a process group. To the kernel, all PEs and their
 * children are in the job's. So in a job of several PEs, a PE's group is the PE and those of its
 * descendants that have not left the job's. */
#pragma once

#include "core/job/job.h"

/* The PE whose group the caller means by that ID, which is 0 for its own; or NULL. */
struct pe *process_group_leader(pid_t group);

/* All but the caller. It allocates nothing, since a signal handler may call kill. */
void process_group_signal_descendants(const struct pe *pe, int number);
