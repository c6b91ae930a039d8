/* The tree of processes below the caller, from /proc. As their subreaper it keeps all of them
 * there, also those that leave their process group or session. */
#pragma once

#include "core/launch/rank_record.h"

#include <stdbool.h>
#include <sys/types.h>

/* Parents first, so that no shell tells of its child's death. Returns how many it has reached. */
int descendants_signal(int number);
/* Returns once they are gone, bar those that it may not kill. */
void descendants_kill(void);

bool descends_from(pid_t process, pid_t ancestor);
/* The tool that watches it and not the caller, as far as can be seen from outside. */
enum watcher watcher_of(pid_t process);
