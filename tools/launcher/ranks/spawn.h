/* Starts the ranks' processes, with the signal mask and limits that the launcher was given. */
#pragma once

#include "core/launch/rank_record.h"
#include "tools/launcher/launcher.h"

/* First of all: takes the descriptors that many ranks need, and notes what is to be put back. */
void spawn_prepare(const struct request *request, const struct options *options,
                   const sigset_t *original_mask);
/* Whether the ranks stay in the launcher's process group, and so have its terminal's signals. */
bool spawn_shares_terminal(void);
void spawn_set_key(uint32_t key);

/* Returns -1 with errno set if it cannot. */
pid_t spawn_rank(int rank, const struct section *section);

/* gdb, on the launcher's terminal, with the record's program ready to run as the job's host. */
pid_t spawn_debugger(const struct rank_record *record);
