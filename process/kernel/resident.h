/* A PE's share of the job's resident memory. The kernel does not record whose a page is, but it
 * counts each thread's faults, and a page comes in by the fault of the thread that first uses it.
 */
#pragma once

/* In KiB, given the faults of the calling thread and of the PE's threads that have ended, and
 * the CPU time of all its threads. */
long resident_peak(long known_faults, long cpu_microseconds);
