/* Hashes for keys that programs count up, such as tags and keyvals, and for digests of text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a, which gives the same however the bytes are split between calls. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t index = 0; index < size; index++)
        hash = (hash ^ ((const unsigned char *)bytes)[index]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Neighbors go to neighboring buckets, so a pass over a large table in their order stays within a
 * few pages at a time. Runs of them are scattered, so no stride makes a chain long. */
static inline unsigned hash_serial(uint64_t series, uint64_t number)
{
    enum { RUN = 256 };
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t bits = (series * odd + number / RUN) * odd;
    return (unsigned)(((bits ^ bits >> 32) * odd >> 32) + number % RUN);
}
