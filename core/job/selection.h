/* What a wait or a test is for, in a form that lets a scheduler decide how the call ends. */
#pragma once

#include "core/call.h"
#include "core/scalar.h"

#include <stdbool.h>

/* Any comparison is a test for a range of numbers, which may wrap around, or for its outside. */
struct value_range {
    uint64_t first, count;
    bool is_outside;
};

static ALWAYS_INLINE bool range_holds(struct value_range range, uint64_t value)
{
    return (value - range.first < range.count) != range.is_outside;
}

/* A variable of the calling PE that is to get into a range, or else a request. */
struct awaited {
    void *variable;
    enum scalar scalar; /* it is extended to 64 bits as that says */
    struct value_range range;
    uint64_t request; /* as in its op; 0 if no op will complete it */
    bool is_complete; /* of one with no number */
    /* Of a request that stands for several, all of which must be complete. */
    size_t parts;
    void (*describe_part)(const void *whole, size_t index, struct awaited *part);
    const void *whole;
};

struct selection {
    const struct wait *wait; /* for its call and its description */
    size_t first, end;
    /* False for an index that the call leaves out. */
    bool (*describe)(const struct selection *selection, size_t index, struct awaited *awaited);
    const void *context;
    bool is_test;
    bool needs_all; /* of the requests; the answer is then `first`, or a miss */
};

/* The answers besides an index. */
#define SELECTION_MISSED SIZE_MAX
#define SELECTION_LEFT_OPEN (SIZE_MAX - 1) /* the call goes on as it would with no scheduler */

/* Whose message a receive or a probe is to find, besides a PE's. */
enum { ANY_SENDER = -1, NO_SENDER = -2 };
