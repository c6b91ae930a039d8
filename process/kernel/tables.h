/* Gives each PE a table of descriptors, a working folder and a umask of its own. The kernel keeps
 * those apart from the address space, and a thread passes its own on to the threads that it starts.
 * Record locks belong to the table. */
#pragma once

#include <stdbool.h>

void tables_prepare(void);

/* On the supervisor, with its signals blocked: calls `start`, which creates a PE's main thread and
 * returns an error number. That thread then calls tables_separate. */
int tables_start_thread(int (*start)(void *), void *argument);
void tables_separate(void);

/* True only under valgrind, where unshare is refused too. */
bool tables_share_folder(void);
