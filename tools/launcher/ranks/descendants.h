/* The tree of processes below the caller, from /proc. As their subreaper it keeps all of them
 * there, also those that leave their process group or session. */
#pragma once

#include "core/launch/rank_record.h"

#include <stdbool.h>
#include <sys/stat.h>

/* Parents first, so that no shell tells of its child's death; and a process group as a whole, so
 * that none is missed for being forked meanwhile. Returns how many it has reached. */
int descendants_signal(int number);
/* Returns once they are gone, bar those that it may not kill. */
void descendants_kill(void);

/* The name of one of them, or NULL. With a file, one that has it as its standard output or error.
 */
char *descendants_name_one(const struct stat *file);

bool descends_from(pid_t process, pid_t ancestor);
/* The tool that watches it and not the caller, as far as can be seen from outside. */
enum watcher watcher_of(pid_t process);
