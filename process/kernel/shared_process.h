/* What a thread cannot do without doing it to every PE. With more than one, it ends the job. */
#pragma once

/* execve, for a PE's libc. */
int shared_process_exec(const char *path, char *const *argv, char *const *environment);
