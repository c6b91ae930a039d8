/* What the collective engine (collective.h) is given: a member's part in a round. */
#pragma once

#include "core/call.h"
#include "core/collectives/group.h"
#include "core/findings/blame.h"
#include "core/kernels/combine.h"
#include "core/scalar.h"

#include <stdbool.h>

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
    /* It is on the root's side of two, and is not the root. It has no data, and does not know the
     * terms: the engine gives it the others'. */
    bool is_bystander;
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

/* The rank that the program knows it by. */
static inline int rank_on_side(const struct part *part)
{
    return part->rank - group_side_of(part->group, part->rank).first;
}

/* A hash of what members must agree on. */
static inline uint32_t fingerprint(const struct part *part)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const struct terms *terms = &part->terms;
    uint64_t small_terms = (uint64_t)terms->root << 16 | terms->scalar << 8 | terms->combiner;
    uint64_t bits = ((uintptr_t)part->collective * odd ^ small_terms) * odd;
    bits = (bits ^ bits >> 29 ^ terms->count) * odd;
    return (uint32_t)((bits ^ bits >> 31) * odd >> 32);
}
