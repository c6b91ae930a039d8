/* The limits on open files and file size, for a PE whose own are lower than the
 * process's. The calls of libc that the kernel would refuse are refused before they are made. */
#pragma once

#include <stdio.h>

/* What a PE gets for the name, given what it would get otherwise. NULL stands for libc's. */
void *limit_guards_wrap(const char *wanted, void *replacement);

/* The method of a FILE. */
ssize_t guarded_stream_write(FILE *file, const void *bytes, ssize_t size);
