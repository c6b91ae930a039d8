/* Vector clocks. Whatever can act has a slot and counts its own time there, from 1. A clock holds,
 * for each slot, the latest time that its owner knows of. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Knows nothing when zeroed, and grows as needed. */
struct clock {
    uint64_t *times;
    size_t size;
};

static inline uint64_t clock_time(const struct clock *clock, size_t slot)
{
    return slot < clock->size ? clock->times[slot] : 0;
}

/* A time of 0 stands for what has not happened. */
static inline bool clock_knows(const struct clock *clock, size_t slot, uint64_t time)
{
    return time && time <= clock_time(clock, slot);
}

void clock_grow(struct clock *clock, size_t size);

/* Both return whether the clock learned anything. */
static inline bool clock_raise(struct clock *clock, size_t slot, uint64_t time)
{
    if (time <= clock_time(clock, slot))
        return false;
    if (slot >= clock->size)
        clock_grow(clock, slot + 1);
    clock->times[slot] = time;
    return true;
}

bool clock_join(struct clock *clock, const struct clock *other);

/* The first slot from this one on in which the other is later, or the other's size. */
size_t clock_first_news(const struct clock *clock, const struct clock *other, size_t slot);

/* Keeps only what the other knows too. */
void clock_meet(struct clock *clock, const struct clock *other);

void clock_clear(struct clock *clock);
