/* One run of --explore as plain data: the plan that the search gives it, and the record that it
 * leaves. Both lie in memory that the two processes share.
 *
 * An actor is something that happens once: a PE's way from one scheduling point to the next, an
 * operation's arrival, or a receive's match. It may have alternatives, of which it takes one. Names
 * depend only on the history of the actor's PE, so they mean the same in every run.
 *
 * Two steps are dependent if they are of one actor or their footprints conflict. A step happens
 * after its causes, and after the earlier steps that it conflicts with. Runs that agree on that
 * order are the same schedule. */
#pragma once

#include "core/job/op.h"
#include "core/job/selection.h"

typedef uint64_t actor_name;

/* A PE's own steps and its operations are numbered apart. */
static inline actor_name name_actor(int pe, bool is_operation, uint32_t number)
{
    return (uint64_t)pe << 33 | (uint64_t)is_operation << 32 | number;
}

static inline int pe_of_actor(actor_name name)
{
    return (int)(name >> 33);
}

static inline bool actor_is_operation(actor_name name)
{
    return name >> 32 & 1;
}

/* Any other alternative is a sender, or an index of a selection. */
enum { ALTERNATIVE_MISS = -1, ALTERNATIVE_CANCEL = -2 };

/* The bytes that a step touches, by the names of schedule/steer/locations.h. */
struct footprint {
    uint64_t start, size;
    uint64_t operand;
    enum __attribute__((packed)) footprint_mode {
        TOUCHES_NOTHING,
        READS_BYTES,
        UPDATES_BYTES, /* it returns nothing, and commutes with its like */
        WRITES_BYTES,
    } mode;
    uint8_t action, scalar; /* of an update: an atomic_action, and its type */
};

static inline bool footprints_commute(const struct footprint *one, const struct footprint *other)
{
    if (one->mode != other->mode || one->mode == WRITES_BYTES)
        return false;
    return one->mode == READS_BYTES ||
           (one->action == other->action && one->scalar == other->scalar &&
            (one->action != ATOMIC_SWAP ||
             (one->operand == other->operand && one->start == other->start)));
}

static inline bool footprints_conflict(const struct footprint *one, const struct footprint *other)
{
    return one->mode && other->mode && one->start < other->start + other->size &&
           other->start < one->start + one->size && !footprints_commute(one, other);
}

struct step {
    actor_name actor;
    int32_t alternative;
    uint32_t site; /* stands for its call, to notice a program that does not repeat itself */
    struct footprint footprint;
};

/* What a step asks of the word that it touches. */
struct condition_on_word {
    enum __attribute__((packed)) {
        ASKS_NOTHING,
        WAITS_FOR_RANGE,
        MISSES_OUTSIDE_RANGE,
        WRITES_IN_RANGE, /* and otherwise only reads, and misses */
    } kind;
    bool is_signed;
    struct value_range range;
};

static inline bool word_meets(const struct condition_on_word *condition, uint64_t word, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    word &= 2 * sign - 1;
    return range_holds(condition->range, condition->is_signed ? (word ^ sign) - sign : word);
}

enum { NO_EVENT = -1, NEVER = INT32_MAX };

/* A poll whose PE changes between its tries is explored for so many. */
enum { TRIES_EXPLORED = 16 };

struct event {
    struct step step;
    struct condition_on_word condition;
    uint64_t before, after; /* the word's bits; an untaken one has only the first */
    bool has_values;
    bool is_join;    /* no step: it only gathers causes */
    bool is_barrier; /* a join that every PE waits for */
    bool had_choice;
    bool is_spinning;
    uint32_t tries;
    uint32_t first_cause, cause_count;
    /* In place of those, if collectives wait only for the members whose data they need. */
    bool may_be_early;
    uint8_t early_count;
    int32_t early_causes[2];
    /* One more cause where sends are not buffered. It may come later, or be NEVER. */
    int32_t match;
    /* Of an untaken alternative: the event that took another, or NO_EVENT if the actor never went.
     */
    int32_t rival;
};

/* One way in which a run differs from its order. */
struct departure {
    actor_name actor;
    actor_name until; /* the actor is held back until this one has gone */
    int32_t alternative;
    bool is_pick; /* it is not held back, but takes that alternative */
};

/* What goes next when nothing else says. */
enum order {
    ORDER_PLAIN,  /* operations arrive at once, and the lowest PE runs */
    ORDER_LATE,   /* they arrive late, so that a load that nobody sees has its chance to fail */
    ORDER_VARIED, /* by priorities that a seed draws */
};

enum {
    MOST_EVENTS = 1 << 19,
    MOST_UNTAKEN = 1 << 16,
    MOST_CAUSES = 1 << 22,
    MOST_DEPARTURES = 1 << 14,
    DOUBT_SIZE = 200,
    STORY_SIZE = 4000,
};

struct plan {
    enum order order;
    uint32_t seed;
    bool is_searched;  /* its record will be searched for other schedules */
    bool tells_story;  /* of the departures */
    bool is_described; /* the record gets the departures from the order `described_by` */
    enum order described_by;
    size_t step_count, departure_count;
    struct step *steps; /* that it takes first */
    struct departure *departures;
};

struct record {
    size_t event_count, untaken_count, cause_count, departure_count;
    struct event *events, *untaken;
    int32_t *causes;
    struct departure *departures;
    struct run_facts {
        bool is_redundant;  /* a poll missed to no effect, so another run does the same without */
        bool has_diverged;  /* it could not take the plan's steps */
        bool has_buffered;  /* some send, before its match */
        bool may_be_early;  /* some event */
        bool was_stuck;     /* PEs were left that could not go on */
        bool has_lost_turn; /* PEs ran in parallel from some point on */
        bool has_rebuilt, has_unrebuilt, has_script; /* among its PEs' programs */
        bool is_mpi_alone, has_written_files, has_asked_time, has_asked_pid;
        char doubt[DOUBT_SIZE]; /* why there may be schedules that the record does not lead to */
        char story[STORY_SIZE];
    } facts;
};
