/* Modelled time: all that the other layers know of `--machine`. predict/ stands behind it.
 *
 * Times are in nanoseconds since the job began. Each thread has a clock of its own, which never
 * goes back. The clocks of different PEs compare as they would on the cluster. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of a transfer that has the links to itself. */
struct transfer_price {
    uint64_t overhead;   /* the caller's share: all that a nonblocking call takes */
    uint64_t one_way;    /* until the last byte of a put has arrived */
    uint64_t round_trip; /* a blocking get, or a put and a quiet */
};

struct model {
    const char *name; /* of the machine, for people */
    uint64_t (*now)(void);
    struct transfer_price (*price)(int from_pe, int to_pe, size_t bytes, size_t blocks);
};

/* NULL without a machine. Set before the observers open, and good until they have closed. */
extern INTERNAL const struct model *active_model;

static inline bool model_is_on(void)
{
    return UNLIKELY(active_model != NULL);
}

/* The rest need a model. */

static inline const char *model_name(void)
{
    return active_model->name;
}

/* The calling thread's clock, for an observer: before observe_rest it is when the op began, and
 * after it when the op ended. Reading it takes no modelled time. 0 on a thread of no PE. */
static inline uint64_t model_now(void)
{
    return active_model->now();
}

/* On any thread. A contiguous transfer is one block. */
static inline struct transfer_price model_price(int from_pe, int to_pe, size_t bytes, size_t blocks)
{
    return active_model->price(from_pe, to_pe, bytes, blocks);
}
