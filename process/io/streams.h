/* A PE's FILEs and descriptors are real ones. Only the last step differs: a write to a descriptor
 * that leads to the job's output goes through output.c. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

/* On the supervisor: from now on the runtime's own stdout and stderr work on a PE's thread too. */
void streams_prepare(void);

/* On the PE's main thread: the first leads its descriptors to its outlets, and the second follows
 * the start of its libc. */
void streams_connect(void);
void streams_open(void);

/* Before a PE reads the descriptor. */
void streams_prompt_if_waiting(int descriptor);

/* The methods of a FILE in a PE's libc. */
ssize_t stream_read(FILE *file, void *bytes, ssize_t size);
ssize_t stream_write(FILE *file, const void *bytes, ssize_t size);
int stream_sync(FILE *file);
int stream_sync_wide(FILE *file);
int stream_close(FILE *file);
