/* Turns the operations on the observer seam into tallies and events. Operations nest: the outermost
 * is the program's call, and those inside it say what it moved and how long it waited. */
#pragma once

#include "core/job/observer.h"
#include "trace/lane.h"

void recorder_wrap(struct op *op, const struct observer *const *rest);

/* For a frozen lane: ends it, and the call that it is in, at this time if they have not ended. */
void recorder_cut_off(struct lane *lane, uint64_t now);
