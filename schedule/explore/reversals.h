/* Finds in one run the beginnings of other schedules.
 *
 * Each is the run without some events and all that happens after them, followed by one step that
 * then goes differently: before an event that it raced with, or by another alternative. A step that
 * waits for a value can go only where the writes that are left give it one. That is worked out from
 * the recorded values, as in "Awaiting for Godot" (Jonsson, Lång and Sagonas, 2022). */
#pragma once

#include "schedule/explore/happens_before.h"

struct reversal {
    size_t position; /* it takes so many steps as the run did, and then these */
    const struct step **steps;
    size_t count;
};

typedef void reversal_visitor(struct reversal reversal, void *context);

/* Whether the run would have more if its collectives returned as early as they may. */
bool reversals_need_early_returns(const struct record *record, int64_t work);

/* Returns why there may be more, or NULL. Running out of work is for the caller to see. */
const char *reversals_find(struct graph *graph, reversal_visitor *visit, void *context);
