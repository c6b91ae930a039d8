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

/* A send and a receive that have met, with the data still in the sender's buffer. */
struct match {
    int sender, receiver;
    size_t bytes;
    void (*deliver)(void *send, void *receive); /* copies it, and completes the receive */
    void (*release)(void *send);                /* after that, completes the send */
    void *send, *receive;
};

/* A reading of the program's own clocks. */
struct model_times {
    uint64_t elapsed, asleep;
};

struct model {
    const char *name; /* of the machine, for people */
    uint64_t (*now)(void);
    struct transfer_price (*price)(int from_pe, int to_pe, size_t bytes, size_t blocks);

    /* For the APIs. */
    size_t (*eager_limit)(int from_pe, int to_pe); /* the largest send that waits for no receive */
    bool (*carry)(const struct match *match);      /* false leaves both steps to the caller */
    void (*inquire)(void);

    /* For the program's clocks and sleeps, on any of its threads. */
    void (*begin_program)(void); /* what the thread has computed so far does not count */
    void (*end_program)(void);   /* nor does what its PE does from now on */
    struct model_times (*read_clock)(void);
    /* True if the thread must really sleep as well; it then ends with a sleep of 0 that is over. A
     * timed wait that has run out is over too. */
    bool (*sleep)(uint64_t nanoseconds, bool is_over);
};

/* NULL without a machine. Set before the observers open, and good until they have closed. */
extern INTERNAL const struct model *active_model;

static inline bool model_is_on(void)
{
    return UNLIKELY(active_model != NULL);
}

/* The next three need a model. */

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

/* Inside an OP_CALL, before an answer that depends on what has happened so far, as a test's does. A
 * PE may otherwise be ahead of the others in modelled time. Needs no model. */
static inline void model_inquire(void)
{
    if (model_is_on())
        active_model->inquire();
}
