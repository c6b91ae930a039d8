/* SplitMix64: the same on every machine, and neighbouring seeds give unrelated sequences. */
#include "schedule/random.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
    state = seed;
}

size_t random_index(size_t bound)
{
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}
