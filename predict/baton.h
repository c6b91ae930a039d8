/* One PE runs at a time, and the next is whichever is earliest in modelled time.
 *
 * The turn is a PE's, and it keeps it while it runs its own code. Inside the library one of its
 * threads has it, and with it all of the predictor's state. A thread that cannot go on takes events
 * from the queue and makes them happen, until one gives the turn to itself or to another.
 *
 * A PE need not be the earliest to go on. What it starts becomes an event at its own time, so it
 * has to wait for the others only where an answer depends on them. That saves most switches. */
#pragma once

#include "predict/player.h"

/* A PE that has polled for long looks at the others less often, since each look is a switch of
 * threads. It then hears of the end of its wait late by at most this part of the wait. */
enum { POLLING_TOLERANCE = 64 };

void baton_open(void);

/* These are for this_player. A main thread's first is baton_begin, and another's is baton_enter. */
void baton_begin(void);
void baton_enter(void);
/* If it will not come back soon, the other PEs go on meanwhile. */
void baton_leave(bool comes_back_soon);
/* From any state: a finding or a signal handler can stop a thread anywhere. */
void baton_end(void);

/* An event or a poll. Now and then all waits are looked at, for those whose end rings no bell. */
void baton_count_step(double time);

/* Returns when all that is earlier has happened. */
void baton_catch_up(void);

/* Returns when the wait is over. The player says when that was; its clock has not moved. */
void baton_block(const struct wait *wait);
/* The same, and the clock moves. */
void baton_wait(const struct wait *wait);

/* Around a signal handler's call, which may block: a thread that sleeps here lets its turn pass.
 * The second is for when the first has returned true. */
bool baton_step_aside(void);
void baton_step_back(void);

/* The rest are for threads of no PE. */

/* Whether a PE has the turn. If none has, there are no events either. */
bool baton_is_held(void);

struct baton_holder {
    struct modelled_pe *pe; /* NULL if none has the turn */
    bool is_outside;        /* only then may the judge look at the PE */
    bool holds_others_up;
    uint64_t steps; /* of the whole job */
};

struct ruling {
    bool detaches;  /* the others go on beside the PE, */
    double back_at; /* until it has the turn back at this time; negative for never */
};

/* Has the judge look at the holder, which cannot enter the library meanwhile. With no holder, looks
 * for waits that have ended without one. */
void baton_judge(struct ruling (*judge)(struct baton_holder holder, void *context), void *context);

/* No turn is taken from now on. If the job is over, sleepers wake and stop. */
void baton_abolish(void);
