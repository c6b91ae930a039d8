/* The network: every PE's pending operations, and the order that the standards promise among them.
 *
 * They promise little, and only among one PE's operations:
 *
 *   - a fence orders what is issued before it and after it on one queue to one peer;
 *   - some queues order atomics that overlap;
 *   - on one channel, sends to one peer keep their order, and so do receives and probes;
 *   - collectives on one group start in order.
 *
 * Any other two may pass each other, even on one address. All but the first three routines need the
 * scheduler's lock. */
#pragma once

#include "schedule/pending_op.h"

enum { MOST_PENDING_PER_PE = 256 };

void network_open(void);
void network_close(void);

/* Of the whole job. */
size_t network_count(void);

/* One PE's, oldest first. */
struct pending_list {
    struct pending_op **ops;
    size_t count;
};

struct pending_list network_list(int pe);

/* Takes it over. Its PE must have room. */
void network_add(struct pending_op *pending);

/* The number that the PE's next pending operation will have. */
uint64_t network_next_number(int pe);

/* Whether it must arrive before this operation, which its PE issues now. */
bool network_holds_back(const struct pending_op *earlier, const struct op *op);

/* One that must take a step before this one can; or else itself. */
const struct pending_op *network_first_in_line(const struct pending_op *pending);

/* The PE's operation with that number takes its next step. */
void network_advance(int pe, uint64_t number);

void network_fence(int pe, const struct completion_queue *queue);

/* Some of a PE's pending operations. */
struct op_filter {
    int pe;
    bool (*includes)(const struct pending_op *pending, const void *key);
    const void *key;
};

/* One of them, looking back and around from an index of the PE's list; NULL if there is none. */
const struct pending_op *network_find(const struct op_filter *filter, size_t start);

/* They are never performed. */
void network_discard(const struct op_filter *filter);
