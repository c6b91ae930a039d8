/* Files in memory through which a run hands something to whoever started it. They go by a path, so
 * they pass wrapper scripts, and the program inherits no descriptor. */
#pragma once

/* -1 with errno set if it cannot be made. */
int handover_file_new(void);

/* In the process that made it, or in a fork of that. Free it. */
char *handover_file_path(int file);

/* -1 if the path is NULL, or no longer leads to such a file. */
int handover_file_open(const char *path, int flags);
