/* A parcel is one operation on its way. It may arrive in two steps, as it can on a real network:
 * either end of a put before the other, and an atomic's effect before the value that it fetched. */
#pragma once

#include "core/job/op.h"

#define NOT_FENCED UINT64_MAX

struct parcel {
    struct op op;             /* what is left to do */
    int pe;                   /* that issued it */
    uint64_t context, thread; /* ids of those that issued it */
    bool obeys_fences;        /* a nonblocking get does not, nor a fetched value */
    bool orders_stores;       /* as its context does */
    uint64_t number;          /* in its PE's order of issue */
    uint64_t fenced_before;   /* the first number that a fence keeps behind it */
    bool is_torn;             /* one end of the put has arrived */
    size_t copy_size;         /* of a blocking put's source, which its caller may reuse at once */
    _Alignas(max_align_t) char copy[];
};

/* How many bytes a parcel would have to copy. */
size_t parcel_copy_size(const struct op *op);

/* Release it with free. */
struct parcel *parcel_create(const struct op *op);

/* Takes its next step, and returns whether that was the last. */
bool parcel_advance(struct parcel *parcel);
