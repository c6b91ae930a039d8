/* MPI_MODE_NOSTORE: the assertion that a PE has not written its own window since the last fence. */
#pragma once

#include "core/job/op.h"

/* An OP_STORES_SETTLED. It takes the detector's lock itself. */
void follow_settled_stores(const struct op *op);
