/* The actors that have yet to go (schedule/execution.h), and what each needs in order to. */
#pragma once

#include "schedule/execution.h"
#include "schedule/steer/milestones.h"

struct alternative {
    int32_t id;
    milestone cause;
    milestone match; /* of the sends that it must buffer if it goes sooner */
    bool may_be_early;
    milestone early_cause; /* see struct event */
    struct footprint footprint;
    struct condition_on_word condition;
    const void *word; /* the footprint's bytes, if they are at most 8 */
};

enum verb { VERB_GOES_ON, VERB_ARRIVES, VERB_RECEIVES, VERB_PROBES, VERB_SELECTS, VERB_YIELDS };

struct actor {
    struct call call;
    enum verb verb;
    int peer; /* the PE whose memory it touches, or -1 */
    struct alternative *alternatives;
    size_t alternative_count;
    /* Brings the last two up to date, where other PEs can change them. May be NULL. */
    void (*refresh)(struct actor *actor);
    /* What else the alternative that it takes comes after. May be NULL. */
    milestone (*further_cause)(const struct actor *actor, const struct alternative *taken);
    /* Of an operation. It may free the actor. */
    void (*perform)(struct actor *actor, const struct alternative *taken, int32_t event);
    bool goes_last;   /* only when no other can */
    bool completes;   /* it waits for its PE's operations */
    bool is_spinning; /* its PE has been in this state before, and has had no effect since */
    uint32_t tries;   /* of a poll, with this one */

    /* Set by actor_enter. */
    actor_name name;
    int32_t after;     /* its PE's latest event */
    uint64_t time;     /* its PE's, and once it has gone, its own */
    uint64_t sequence; /* counts all actors */
    uint64_t born;     /* the job's step */
    uint64_t lateness; /* the sequence of the first of its PE's operations that it should follow */

    /* For choices.c. */
    uint32_t times_passed;
    size_t first_departure, departure_count;
    size_t noted; /* one more than the index of its departure in the record */

    struct actor *prev, *next;
};

struct pe_actors {
    struct actor *own; /* NULL unless the PE is at a scheduling point */
    int32_t latest_event;
    uint32_t steps, operations; /* so far */
    size_t pending;             /* operations */
};

extern struct pe_actors *actors_of_pe;
extern struct actor *pending_operations; /* a utlist DL list, oldest first */
extern uint64_t steps_taken;

void actors_open(void);

/* On the thread of its PE. */
void actor_enter(struct actor *actor, bool is_operation);
void actor_leave(struct actor *actor);

/* By the calling PE's latest step. */
void actors_reach(milestone reached);

/* Leaves aside whether it would have to buffer a send. */
bool alternative_is_enabled(const struct alternative *alternative);
bool alternative_misses(const struct alternative *alternative);
uint64_t alternative_word(const struct alternative *alternative);

/* As it would be now, with no causes yet. */
struct event event_of(const struct actor *actor, const struct alternative *alternative);
