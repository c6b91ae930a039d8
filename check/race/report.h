/* From a race to a finding that names both accesses, the variable and the missing step. Races are
 * noted under the detector's lock, and explained once it is released. */
#pragma once

#include "check/race/access.h"
#include "check/race/memory/exposure.h"

struct race;

/* `known` is the later one's clock. is_unready says that only the members of the later one, a
 * collective, are not all ordered after the earlier. */
void race_note(const struct access_record *earlier, const struct access_record *later,
               const struct clock *known, const char *address, bool is_unready);

/* The function that has the access's buffer has returned, as the thread sees at this call. */
void race_note_return(const struct access_record *access, const struct return_slot *frame,
                      const char *buffer, struct call call);

/* The same for a window, which this PE accesses or frees. */
void race_note_abandoned(const struct exposure *window, struct access_kind kind);

/* The PE has left a collective, and so is in no polling loop. */
void races_settle_possible_polls(int pe);

struct race *races_take_new(void);

/* Takes the list over, and needs no lock. */
void races_report(struct race *races);

void races_close(void);
