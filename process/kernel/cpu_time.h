/* The CPU time and the other usage of a PE: that of its threads, and that of its children. */
#pragma once

#include <sys/resource.h>
#include <sys/times.h>

void cpu_time_prepare(void);
void cpu_time_end_thread(void);
void cpu_time_add_child(const struct rusage *usage);

/* What a PE gets in place of getrusage and times. */
int cpu_time_getrusage(__rusage_who_t who, struct rusage *usage);
clock_t cpu_time_times(struct tms *result);
