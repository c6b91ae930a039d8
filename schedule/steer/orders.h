/* The three orders (schedule/execution.h): each ranks what could go next, and the least goes. */
#pragma once

#include "schedule/steer/actors.h"

struct rank {
    enum tier {
        TIER_OVERDUE, /* it has been passed so often that a loop may be waiting for it */
        TIER_USUAL,
        TIER_RETRY,
        TIER_MISS,
        TIER_LAST,
        TIER_IDLE, /* it spins, or has tried more often than is explored */
        TIER_BUFFERING,
        TIER_HELD,
        TIER_NONE,
    } tier;
    uint64_t major, minor;
};

void orders_open(void);

/* Of an alternative that is enabled. */
struct rank rank_in(enum order order, const struct actor *actor, size_t alternative);
bool rank_precedes(struct rank one, struct rank other);

void orders_note_step(const struct actor *actor);
