/* Scattered updates by many PEs, as in a histogram, would give every word a history of its own,
 * with an entry for each PE. So an agent whose atomic updates keep needing new histories,
 * with no synchronization in between, coalesces them: it tags the cells that it updates, and passes
 * over those that a like update has tagged. Any other access removes the tag.
 *
 * Each such agent is still on record in the words that it reached first, which is where a missing
 * barrier shows. What the others' updates carry is pooled for their target, and given to whoever
 * sees a value there. */
#pragma once

#include "check/race/access.h"

/* A cell holds a history's number, and above it a tag or 0. */
enum { TAG_SHIFT = 27, NUMBER_MASK = (1 << TAG_SHIFT) - 1 };

void coalescing_open(void);
void coalescing_close(void);

/* Whether its agent has all that is pooled for its target. Only this one needs no lock. */
bool coalescing_is_heard_by(const struct access_record *access);

/* The agent's access had no shortcut from what this cell holds, a history of so many entries. */
void coalescing_count_miss(struct agent *agent, const struct access_record *access, uint32_t cell,
                           size_t entries);

/* Gives a new record its tag, if its agent coalesces its updates. */
void coalescing_enroll(struct access_record *access);

/* Coalesced updates that fetch look only at the pool, so one that tags a cell pools what is there.
 */
void coalescing_pool(const struct access_record *access);
void coalescing_hear(struct agent *agent, struct access_record *access);

/* The agent has seen the variable's value. */
void coalescing_acquire(struct agent *agent, const char *variable);
