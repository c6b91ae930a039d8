/* A hash for keys that programs count up, such as tags and keyvals. */
#pragma once

#include <stdint.h>

/* Neighbors go to neighboring buckets, so a pass over a large table in their order stays within a
 * few pages at a time. Runs of them are scattered, so no stride makes a chain long. */
static inline unsigned hash_serial(uint64_t series, uint64_t number)
{
    enum { RUN = 256 };
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t bits = (series * odd + number / RUN) * odd;
    return (unsigned)(((bits ^ bits >> 32) * odd >> 32) + number % RUN);
}
