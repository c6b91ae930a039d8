/* Polling in MPI's windows. The standard lets a rank poll a flag with loads and MPI_Win_sync, or
 * with gets of what its owner stores. Those loads and stores may be unseen, so order is passed on
 * wherever a flag may have been read. All need the detector's lock. */
#pragma once

#include "check/race/access.h"

void window_order_open(void);

/* Before the access is performed. */
void window_order_write(struct agent *agent, int target);
/* A fetch, or a get of one element, is complete. */
void window_order_read(struct agent *agent);
void window_order_sync(struct agent *agent);

/* Whether the job has called MPI_Win_sync, without which nothing is a poll. */
bool window_order_has_synced(void);

/* For two accesses that conflict and are not ordered, given what the later one knows. If they may
 * be a flag's write and its poll, or follow from those, this orders the reader after the writer and
 * returns the PE that would have to call MPI_Win_sync. Otherwise it returns -1. */
int window_order_poller(const struct access_record *earlier, const struct access_record *later,
                        const struct clock *known, bool is_shared_window);
