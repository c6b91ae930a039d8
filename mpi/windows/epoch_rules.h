/* The rules of epochs that libraries take on trust: that assertions are true, and that a fence
 * completes each access of a fence's epoch. Call these only if epochs_are_audited. After a finding
 * the job goes on. */
#pragma once

#include "mpi/windows/window.h"

/* Before and after the ranks meet. */
void audit_fence_entry(const struct entry *entry, struct window *window, int assertion);
void audit_fence_exit(struct window *window);

/* Before the origins are told. */
void audit_post(const struct entry *entry, struct window *window, int assertion);
/* Once the targets have posted. */
void audit_start(const struct entry *entry, struct window *window, int assertion);

void audit_access(const struct entry *entry, struct window *window, int rank, bool updates);

/* For a call that no fence's epoch may span: a lock, a start, a free, MPI_Finalize. */
void audit_end_of_fences(struct call call, struct window *window);
/* The same for all of the calling PE's windows. */
void audit_open_windows(struct entry *entry);

void audit_sync(const struct entry *entry, struct window *window);
