#include "check/race/order/clock.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void clock_grow(struct clock *clock, size_t size)
{
    if (size <= clock->size)
        return;
    clock->times = reallocate(clock->times, size, sizeof *clock->times);
    memset(clock->times + clock->size, 0, (size - clock->size) * sizeof *clock->times);
    clock->size = size;
}

/* Times stay below 2^63, so the sign of a difference compares two, which any vector unit can do. */
typedef uint64_t two_times __attribute__((vector_size(16), aligned(8), may_alias));

bool clock_join(struct clock *clock, const struct clock *other)
{
    clock_grow(clock, other->size);
    uint64_t *times = clock->times;
    const uint64_t *others = other->times;
    two_times gains = {0};
    size_t slot = 0;
    for (size_t size = other->size; slot + 2 <= size; slot += 2) {
        two_times *own = (two_times *)&times[slot], lead = *(const two_times *)&others[slot] - *own;
        lead &= (lead >> 63) - 1;
        *own += lead;
        gains |= lead;
    }
    return clock_raise(clock, slot, clock_time(other, slot)) || gains[0] || gains[1];
}

size_t clock_first_news(const struct clock *clock, const struct clock *other, size_t slot)
{
    for (size_t size = MIN(clock->size, other->size); slot + 8 <= size; slot += 8) {
        const two_times *own = (const two_times *)&clock->times[slot],
                        *others = (const two_times *)&other->times[slot];
        two_times leads = (own[0] - others[0]) | (own[1] - others[1]) | (own[2] - others[2]) |
                          (own[3] - others[3]);
        if ((leads[0] | leads[1]) >> 63)
            break;
    }
    while (slot < other->size && other->times[slot] <= clock_time(clock, slot))
        slot++;
    return slot;
}

void clock_meet(struct clock *clock, const struct clock *other)
{
    for (size_t slot = 0; slot < clock->size; slot++)
        if (clock->times[slot] > clock_time(other, slot))
            clock->times[slot] = clock_time(other, slot);
}

void clock_clear(struct clock *clock)
{
    free(clock->times);
    *clock = (struct clock){0};
}
