/* An access to a window as an op. A scheduler may perform it as late as its epoch allows, so then
 * it has a lasting record, which is also its request if it has one. */
#pragma once

#include "mpi/windows/rma.h"

/* Returns the entry's error. */
COLD int rma_observe(struct entry *entry, enum op_kind kind, rma_work *work,
                     const struct rma *access);
