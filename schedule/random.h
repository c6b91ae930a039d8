/* The random source of chaos: one seeded sequence, which its user must guard. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void random_seed(uint64_t seed);

size_t random_index(size_t bound);

static inline bool random_one_in(size_t count)
{
    return random_index(count) == 0;
}
