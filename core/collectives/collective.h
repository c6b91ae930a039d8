/* The collective engine, for both APIs.
 *
 * A member's nth collective on a group is its part in the group's nth round. It publishes the part
 * and counts itself in. The last to arrive compares what all published and does the work, reading
 * and writing the members' buffers directly. Large work is cut into a share per member: those that
 * are waiting do their own, and the last to arrive does whichever are left. So a round never needs
 * a member again once it has arrived, and any number of rounds may be outstanding. */
#pragma once

#include "core/call.h"
#include "core/collectives/group.h"
#include "core/findings/blame.h"
#include "core/kernels/combine.h"
#include "core/scalar.h"
#include "core/waiting/wait.h"

#include <stdbool.h>
#include <stdio.h>

/* All the parts of one round, as the work sees them. */
struct round {
    struct part *const *parts; /* by rank */
    int size;
    /* The rank whose thread does the work. Function pointers, such as a user's reduction, must be
     * taken from its part: the others' belong to other copies of the program. */
    int worker;
};

/* One static object for each kind of collective. Members must agree on it. */
struct collective {
    const char *name; /* for messages: "broadcast" */
    /* Runs once, when all have arrived, and returns whether the shares are to be run. NULL when
     * there is nothing to do. */
    bool (*begin)(const struct round *round);
    /* Runs once for each rank, on any member's thread, beside the other shares. */
    void (*share)(const struct round *round, int rank);
};

/* What members must agree on, or the round is a collective-mismatch. Unused ones stay zero. */
struct terms {
    int root;
    enum scalar scalar;
    enum combiner combiner;
    size_t count; /* of scalars, which are bytes for SCALAR_NONE */
};

/* The first member of a record that adds the buffers. It must stay put until its round is done. */
struct part {
    const struct collective *collective;
    struct terms terms;
    struct call call;
    struct group *group;
    int rank;
    /* Has every member's PE's bell rung when the round is done, for a wait on several things. */
    bool rings_pes;
    /* Is given the part. NULL if it has no buffer that can be bad. */
    buffer_lister *list_buffers;

    /* The engine's own. */
    bool is_abandoned;
    uint64_t sequence;
    struct part *next_queued;
};

static inline int part_pe(const struct part *part)
{
    return part->group->pes[part->rank];
}

/* For a begin whose shares would move so many bytes in all. If that is too little to be worth
 * handing out, runs them itself and returns false. */
bool round_needs_help(const struct round *round, size_t bytes);

/* Arrives, and never blocks. */
void collective_start(struct part *part);

/* Does this member's share if it is due, and tells whether the round is done. */
bool collective_test(struct part *part);

void collective_wait(struct part *part, struct call call);

/* Start and wait; or a huddle, if the collective has no work to do. */
void collective_run(struct part *part);

/* A sender of at most this many bytes may leave early, as in real libraries. */
enum { COLLECTIVE_EARLY_BYTES = 1024 };

/* Whether it may do so now: not under --check, nor when it is already far ahead. */
bool collective_may_leave_early(const struct group *group, int rank);

/* Arrives with a part from allocate that holds its own copy of the data; the engine frees it. */
void collective_start_and_abandon(struct part *part);

/* For waiting on several things at once. Both change nothing, as struct wait asks. */
bool collective_is_done(const struct part *part);
void collective_describe(const struct part *part, FILE *out);

/* Ends the job with a collective-mismatch between two members, for a begin that compares more than
 * the terms. Each text completes "PE n at file:line ...". */
_Noreturn void collective_mismatch(const char *headline, const struct part *one,
                                   const char *one_text, const struct part *other,
                                   const char *other_text);

/* Names a member, its line and its side of the matter in a finding. */
struct finding;
void collective_add_side(struct finding *finding, const struct part *part, const char *text);

extern const struct collective barrier_collective;

/* collective_run for a barrier, with one call fewer on the way. */
void collective_barrier(struct call call, struct group *group, int rank);

/* For group.c. */
struct rounds *rounds_create(int size);
void rounds_destroy(struct rounds *rounds);
