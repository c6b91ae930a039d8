/* The CPU time and the other usage of a PE: that of its threads, and that of its children. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

/* The fields of a struct rusage as numbers, with the two times in microseconds. */
enum { USAGE_FIELDS = 16 };
struct usage {
    _Atomic int64_t fields[USAGE_FIELDS];
};

void cpu_time_end_thread(void);
void cpu_time_add_child(const struct rusage *usage);
