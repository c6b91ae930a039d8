/* Every decision of a chaos run comes from this one sequence. Use it under the lock of turns.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void dice_seed(uint64_t seed);

size_t dice_below(size_t bound);

static inline bool dice_one_in(size_t count)
{
    return dice_below(count) == 0;
}
