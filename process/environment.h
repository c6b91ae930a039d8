/* What the calling PE starts with. It may write to all of it. */
#pragma once

char **environment_arguments(int *count);
char **environment_variables(void);

/* execve for the child of a PE that has kept its ticket, and has since turned out to be the
 * program.
 */
int environment_exec_as_child(const char *path, char *const *argv, char *const *environment);
