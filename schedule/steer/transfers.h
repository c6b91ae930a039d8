/* Puts, gets and atomics, and the fences and completions that order them (schedule/network.h).
 *
 * Atomics and accesses of one word have footprints. A longer put or get has none, since the race
 * detector reports whatever could see its order; unless there are suppressions. All need the
 * scheduler's lock. */
#pragma once

#include "core/job/observer.h"

void transfers_open(void);

/* One whose call returns first. */
void transfers_issue(const struct op *op);
/* One whose call waits for it. */
void transfers_perform(struct op *op, const struct observer *const *rest);

void transfers_fence(const struct op *op);
void transfers_complete(const struct op *op);
/* The PE can store into the peer's memory from now on. */
void transfers_precede_stores(struct call call);

/* What a fence has put before a send. */
uint32_t transfers_fence_before(const struct op *op);

struct transfer;
void transfer_read_source(struct transfer *transfer);
