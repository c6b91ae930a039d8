/* The CPU time and the other usage of a PE: that of its threads, and that of its children. */
#pragma once

#include <sys/resource.h>

void cpu_time_prepare(void);
void cpu_time_end_thread(void);
void cpu_time_add_child(const struct rusage *usage);
