/* The CPU time and the other usage of a PE: that of its threads, and that of its children. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <sys/times.h>

struct pe;

void cpu_time_prepare(void);
void cpu_time_end_thread(void);
void cpu_time_add_child(const struct rusage *usage);

/* In nanoseconds, of all its threads. Safe in a signal handler, on any thread of the job. */
enum cpu_clock { CPU_CLOCK_TOTAL, CPU_CLOCK_USER };
int64_t cpu_time_of(const struct pe *pe, enum cpu_clock clock);

/* What a PE gets in place of getrusage and times. */
int cpu_time_getrusage(__rusage_who_t who, struct rusage *usage);
clock_t cpu_time_times(struct tms *result);
