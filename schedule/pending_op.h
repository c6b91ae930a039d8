/* An operation that is issued and not yet performed. It goes in steps, as on a real network: its
 * source is read before it arrives, either end of a put arrives before the other, and an atomic
 * takes effect before its fetched value is back. */
#pragma once

#include "core/job/op.h"

#define NOT_FENCED UINT64_MAX

/* Two operations keep their order if the first three fields are equal and the ranges overlap. */
struct ordering_key {
    enum op_kind kind;
    int peer;
    uint64_t stream; /* a queue, a channel or a group */
    uintptr_t start;
    size_t size; /* 0 for one that keeps no order */
};

struct pending_op {
    struct ordering_key key;
    int pe;                        /* that issued it */
    uint64_t thread;               /* the same, by its id */
    uint64_t number;               /* in its PE's order of issue */
    uint64_t fenced_before;        /* the first number that a fence keeps behind it */
    bool obeys_fences;             /* a nonblocking get does not, nor a fetched value */
    bool is_torn;                  /* one end of the put has arrived */
    void *copy;                    /* of its source, once that has been read */
    struct op op;                  /* what is left to do */
    struct completion_queue queue; /* op.queue points here, if it has one */
};

/* NULL if the op's caller may reuse its source at once, and there is no room for a copy. */
struct pending_op *pending_op_create(const struct op *op);
void pending_op_destroy(struct pending_op *pending);

/* Whether it still has to read or write a buffer of the PE that issued it. */
bool pending_op_uses_buffers(const struct pending_op *pending);

/* Whether its next step only reads its source, which no order holds back. */
bool pending_op_reads_next(const struct pending_op *pending);

/* Takes its next step, and returns whether that was the last. */
bool pending_op_advance(struct pending_op *pending);
