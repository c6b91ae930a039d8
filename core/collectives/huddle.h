/* A huddle is a shortcut for a blocking collective of a few members with a few bytes each.
 *
 * A round passes cache lines to its leader and back. In a huddle each member writes a card of its
 * own and reads the others', so it is over after a single transfer and each member works
 * its result out for itself. Should any member be making a different call, all of them notice, and
 * go on to an ordinary round, where the mismatch is explained. */
#pragma once

#include "core/collectives/collective.h"

enum { HUDDLE_MEMBERS = 8 };

/* Returns true when every member has published a note for the same call. Otherwise, as also for too
 * many members or too long a note (24 bytes always fit), it returns false, and the caller runs the
 * part as a round. */
bool huddle(const struct part *part, const void *note, size_t size);

/* After a huddle that succeeded, and until this member's next. Aligned for any type. */
const void *huddle_note(const struct part *part, int rank);
