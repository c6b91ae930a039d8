/* Deadlocks that a run has avoided by buffering a send.
 *
 * The search lets any standard send be buffered, since that allows the most matches. Where a
 * library buffers fewer, the job stops part of the way through one of those schedules. So this goes
 * through a run again on paper, buffering only when it must. Where nothing seems able to go on, it
 * gives the steps up to there, for a run to try. */
#pragma once

#include "schedule/explore/happens_before.h"

typedef void standstill_visitor(const struct step *steps, size_t count, void *context);

void unbuffered_find_standstills(struct graph *graph, standstill_visitor *visit, void *context);
