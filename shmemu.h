/* The emulator's own API: run a function on N PEs inside this process, and read attributes.
 * Programs that only use OpenSHMEM or MPI do not need it. */
#ifndef SHMEMU_H
#define SHMEMU_H

#define SHMEMU_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Runs body(argument) on npes new PEs and returns the job's exit status: the first nonzero result
 * of body, the status given to shmem_global_exit, 70 after a finding, or 2 for a job that cannot
 * start. Each body initializes OpenSHMEM or MPI as main would. The PEs share the caller's globals,
 * so only the symmetric heap is symmetric. The SHMEMU_* and SHMEM_* variables apply, bar
 * SHMEMU_NPES. Jobs may follow one another but not overlap. When a job ends early, a PE stops at
 * its next library call. */
int shmemu_run(int npes, int (*body)(void *argument), void *argument);

/* Reads a builtin attribute of the calling PE's job: "tag_ub", "host", "io", "wtime_is_global",
 * "appnum", "lastusedcode" or "universe_size". Returns 0, or -1 for another name or outside a
 * job. */
int shmemu_get_attribute(const char *name, int *value);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
