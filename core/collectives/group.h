/* A group is an ordered set of PEs that call collectives together: the shared part of a team, an
 * active set or a communicator. All its members use the one object.
 *
 * An intercommunicator's group has two sides, one after the other, and data only goes from one side
 * to the other. Any other group is a single side, whose members are each other's peers. */
#pragma once

#include "core/compiler.h"

#include <stdatomic.h>
#include <stdint.h>

struct group {
    int size;
    int *pes;     /* by rank */
    int stride;   /* between them if it is constant, otherwise 0 */
    int boundary; /* the first rank of the second side, or 0 if there is none */
    uint64_t id;  /* never reused */
    struct rounds *rounds;
    CACHE_ALIGNED _Atomic int references;
};

/* Each comes with one reference. The first takes over pes, which is from allocate. */
struct group *group_create(int *pes, int size);
struct group *group_create_strided(int first_pe, int stride, int size);
/* These two copy their PEs. The second has the same ranks and sides, and rounds of its own. */
struct group *group_create_two_sided(const int *first, int first_size, const int *second,
                                     int second_size);
struct group *group_duplicate(const struct group *group);

struct group *group_retain(struct group *group);
void group_release(struct group *group);

/* -1 for a PE that is not a member. */
int group_rank_of(const struct group *group, int pe);

struct side {
    int first, size;
};

static inline struct side group_side_of(const struct group *group, int rank)
{
    return rank < group->boundary ? (struct side){0, group->boundary}
                                  : (struct side){group->boundary, group->size - group->boundary};
}

/* Those with whom that member exchanges data. */
static inline struct side group_peers_of(const struct group *group, int rank)
{
    return group_side_of(group, rank < group->boundary ? group->boundary : 0);
}
