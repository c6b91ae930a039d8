/* A PE's threads, as those of one process: they share its ID and its CPU time, and end with it. */
#pragma once

#include "core/job.h"

/* pe_threads.c calls these. They do nothing under shmemu_run. */
void threads_count(struct pe *pe, int change); /* before one is created, or if that fails */
void threads_begin(void);                      /* a main thread completes its PE's copy here */
void threads_stop_if_pe_has_ended(void);
void threads_end(void); /* the last one of a PE exits it */

/* For a PE that exits: its other threads never run the program again. */
void threads_stop_others(void);
