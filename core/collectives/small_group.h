/* The engine's shortcut for a blocking collective of a few members with a few bytes each. It is for
 * the files of this folder alone.
 *
 * A round passes cache lines to its leader and back. Here each member writes its payload into a
 * slot of its own, and reads the others'. So it is over after a single transfer, and each member
 * works out its result for itself. If any member is making a different call, all of them notice and
 * go on to an ordinary round, where the mismatch is explained. */
#pragma once

#include "core/collectives/part.h"

/* Good until the member's next collective on the group. */
struct payloads {
    const char *first;
    size_t stride;
};

/* Returns the payloads when every member has published one for the same call. Otherwise, as also
 * for too many members or a payload of more than 56 bytes, the first is NULL, and the caller must
 * run the call as a round and wait for it. */
struct payloads small_allgather(const struct part *part, const void *payload, size_t size);

/* The same in a group that is known to be small, for one word that is taken from rank 0. */
bool small_broadcast(const struct part *part, size_t *value);

/* Aligned for any type. */
static inline const void *payload_of(struct payloads payloads, int rank)
{
    return payloads.first + (size_t)rank * payloads.stride;
}
