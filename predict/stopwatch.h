/* Measures the CPU time of the calling thread between two calls of the library. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Before a job's PEs run. */
void stopwatch_calibrate(void);

/* Another thread has run in its place since it was stopped. */
void stopwatch_note_switch(void);

/* Notes about what the thread's CPU clock says, for other threads. */
void stopwatch_start(_Atomic uint64_t *cpu);
/* In nanoseconds. */
double stopwatch_stop(void);

/* 0 once its thread has ended. */
uint64_t cpu_nanoseconds(clockid_t clock);
