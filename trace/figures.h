/* Numbers as the table and the advice write them. */
#pragma once

#include <stdint.h>

struct short_text {
    char text[32];
};

/* "12.5 ms" */
struct short_text time_text(uint64_t nanoseconds);

/* The same with two digits that count: "13 ms", "130 us". */
struct short_text rough_time_text(uint64_t nanoseconds);

/* "4096" */
struct short_text count_text(uint64_t count);

/* "4,096" */
struct short_text grouped_count_text(uint64_t count);

static inline int percent_of(uint64_t part, uint64_t whole)
{
    return whole ? (int)(100 * (double)part / (double)whole + 0.5) : 0;
}
