/* Snapshots of a clock, at a cost that does not grow with the number of PEs.
 *
 * A snapshot holds the times that have changed since the one before, and refers to that for the
 * rest. Whoever takes it in follows the chain only as far as one that it has taken in already. Once
 * a chain is as large as the clock, the next snapshot is a whole copy. */
#pragma once

#include "check/race/order/clock.h"
#include "core/job/op.h"

struct slot_time {
    size_t slot;
    uint64_t time;
};

/* It never changes, and its last release frees it. */
struct snapshot;

/* What one clock has given out and taken in. Its functions need the detector's lock. */
struct journal {
    struct clock *clock;
    size_t source;                                    /* a slot that no other journal has */
    struct snapshot *last;                            /* NULL if the next is to be a whole copy */
    size_t weight;                                    /* of the chain, with the changes since */
    uint32_t *changes, change_count, change_capacity; /* their slots */
    struct clock taken; /* by source, the serial of the latest snapshot that it has taken in */
    uint64_t common;    /* the same for those of no journal */
};

/* These return whether the clock learned anything. Other changes to it may be missing from its
 * snapshots. */
bool journal_raise(struct journal *journal, size_t slot, uint64_t time);
bool journal_join(struct journal *journal, const struct clock *other);
bool journal_take_in(struct journal *journal, const struct snapshot *snapshot);
/* Later snapshots build on this whole copy, so those who adopt the same one skip it in each
 * other's. */
bool journal_adopt(struct journal *journal, struct snapshot *whole);

void journal_clear(struct journal *journal);

/* About how many bytes its next snapshot adds. */
size_t journal_next_size(const struct journal *journal);

/* With each of these the caller gets a reference. */
struct snapshot *journal_snapshot(struct journal *journal);
struct snapshot *snapshot_of(const struct clock *clock);
struct snapshot *journal_snapshot_with(struct journal *journal, const struct slot_time *times,
                                       size_t count);

/* The rest need no lock. A passenger takes over one reference. */
struct passenger *snapshot_as_passenger(struct snapshot *snapshot);
struct snapshot *snapshot_in(struct passenger *passenger);

/* The clock learns all that the snapshot holds. */
void snapshot_expand(const struct snapshot *snapshot, struct clock *clock);
void snapshot_release(struct snapshot *snapshot);
