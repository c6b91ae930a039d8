/* What the calling PE starts with. It may write to all of it. */
#pragma once

char **environment_arguments(int *count);
char **environment_variables(void);

/* execve in a PE's child. It takes the ticket away if the PE has turned out to be the program, and
 * has the sentry refuse MPI where each PE's child would be a job of one rank by mistake. */
int environment_exec_as_child(const char *path, char *const *argv, char *const *environment);
