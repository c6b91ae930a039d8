/* The operations that touch memory. Each is recorded before it is performed, so that whoever sees
 * its effect finds its record, and acquires only afterwards. */
#pragma once

#include "core/job/observer.h"

void follow_transfer(struct op *op, const struct observer *const *rest);
void follow_atomic(struct op *op, const struct observer *const *rest);
void follow_watch(struct op *op, const struct observer *const *rest);
void follow_collective(struct op *op, const struct observer *const *rest);

/* Memory is given back. That is a write, and then its past no longer matters. */
void follow_release_of(const void *start, size_t size, struct call call);
