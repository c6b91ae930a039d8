/* Who takes part in a collective, from a team or an active set, and the one way to join them. */
#pragma once

#include "core/collectives/collective.h"
#include "shmem/state.h"

struct members {
    struct call call;
    struct group *group;
    int rank;
    long *sync; /* an active set's pSync; NULL for a team */
};

struct members team_members(struct call call, shmem_team_t team);

/* The pSync array tells concurrent collectives on one set apart, and is otherwise left alone. */
struct members active_members(struct call call, int start, int log_stride, int size, long *sync);

/* The group that all who ask with the same arguments get. It lasts until the job ends. */
struct group *common_group(int first_pe, int stride, int size, size_t key);

static inline struct part part_of(const struct members *members,
                                  const struct collective *collective)
{
    return (struct part){.collective = collective,
                         .call = members->call,
                         .group = members->group,
                         .rank = members->rank};
}

/* What the observers are told of a collective. */
struct effect {
    enum flow flow;
    enum collective_pattern pattern;
    struct region source, result, work;
    bool may_be_in_place;
    /* Takes the place of collective_run, and may fill the result in. */
    void (*run)(struct part *part, struct effect *effect);
};

void join(const struct members *members, struct part *part, struct effect *effect);

/* A collective that moves no data and returns when all have arrived. */
void synchronize(const struct members *members, const struct collective *collective);

/* The same after a quiet on the default context. */
void barrier(const struct members *members, const struct collective *collective);

/* Under --check, a finding unless all members passed the same objects. NULL matches any. */
void require_same_buffers(const struct members *members, const void *dest, const void *source,
                          const void *work);
