/* A command that is not a program of the job runs once for each PE, as real processes. When one of
 * those, or a descendant, reaches a program, that process arrives at the launcher with a record of
 * what its wrapper gave it. Once every rank has arrived, one of them forks the host, which runs all
 * the PEs, each as its record says. The ranks' processes are proxies, which wait for their PE's
 * status. One that a tool watches is the host itself, and so is the only one. */
#pragma once

#include "core/launch/rank_record.h"
#include "process/join/description.h"

enum join_result {
    JOIN_DIRECT, /* no launcher waits for it */
    JOIN_HOST,
    JOIN_ALONE, /* nothing has changed, so it or its descendants may arrive again */
};

/* A proxy never returns, and nor does a process that is refused. After JOIN_HOST a further call
 * does nothing, so a caller with terms of its own makes it before shmemu_process_main does. */
enum join_result join_arrive(char **argv, struct join_terms terms);

/* NULL unless this process is a host. */
const struct rank_record *join_record(int pe);
