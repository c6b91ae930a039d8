/* The story of a chaos run that fails. Such a run is not made again, so nobody knows which of its
 * departures from the plain order matter. This keeps the latest few of the kinds that usually do.
 *
 * Notes are taken only while one PE runs at a time. */
#pragma once

#include "schedule/pending_op.h"

void chaos_story_reset(void);

/* The one at that index of its PE's pending operations has arrived. */
void chaos_story_note_arrival(struct pending_op *const *pending, size_t index);
/* The op has been performed, while these of its PE's are pending. */
void chaos_story_note_call(const struct op *op, struct pending_op *const *pending, size_t count);
void chaos_story_note_wildcard(const struct op *receive);
void chaos_story_note_message(const struct op *received);

void chaos_story_print(void);
