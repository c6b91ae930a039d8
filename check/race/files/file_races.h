/* Races in files, by MPI's rules of consistency. Two accesses conflict if they share a byte and one
 * writes. Unless both are in atomic mode through one collective open,
 *
 *   - one must be complete before the other begins, or it is an error;
 *   - a write through another handle must also be synced there, and after that the later handle.
 *     A file system with POSIX's semantics does without, so this is a warning. */
#pragma once

#include "core/job/op.h"

/* For each op on a file, before it is performed. Takes the detector's lock. */
void follow_file(const struct op *op);

void file_races_close(void);
