/* Waits and tests, locks and collectives. A PE enters the library's own only once it need not block
 * there; a collective's waiting leaves no choice. All need the scheduler's lock. */
#pragma once

#include "core/job/observer.h"

size_t waits_select(const struct selection *selection);

void waits_lock(struct op *op, const struct observer *const *rest);
void waits_unlock(struct op *op, const struct observer *const *rest);

void waits_join_collective(struct op *op, const struct observer *const *rest);

/* The program may be in a loop that has no other step. */
void waits_yield(struct call call);
/* The program may be looking at its own memory. */
void waits_look_at_memory(struct call call, bool is_announced);

/* At the end of the record. */
void waits_record_doubts(void);
