/* Under --check: the memory given to MPI_Win_create exists, and lasts until MPI_Win_free. */
#pragma once

#include "core/call.h"

#include <stddef.h>

/* Returns the base if it is in a block that the program can free, otherwise NULL. */
const void *audit_memory_given(struct call creation, const void *base, size_t size);

/* Takes what that one returned. */
void audit_memory_kept(struct call freeing, struct call creation, const void *freeable);
