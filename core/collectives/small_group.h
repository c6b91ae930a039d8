/* A huddle is a shortcut for a blocking collective of a few members with a few bytes each.
 *
 * A round passes cache lines to its leader and back. In a huddle each member writes a card of its
 * own, with its few bytes as a note, and reads the others'. So it is over after a single transfer,
 * and each member works its result out for itself. Should any member be making a different call,
 * all of them notice, and go on to an ordinary round, where the mismatch is explained. */
#pragma once

#include "core/collectives/part.h"

/* Good until the member's next huddle. */
struct notes {
    const char *first;
    size_t stride;
};

/* Returns the notes when every member has published one for the same call. Otherwise, as also for
 * too many members or a note of more than 56 bytes, the first is NULL, and the caller must run the
 * call as a round and wait for it. */
struct notes huddle(const struct part *part, const void *note, size_t size);

/* Aligned for any type. */
static inline const void *note_from(struct notes notes, int rank)
{
    return notes.first + (size_t)rank * notes.stride;
}
