/* A group is an ordered set of PEs that call collectives together: the shared part of a team, an
 * active set or a communicator. All its members use the one object. */
#pragma once

#include "core/compiler.h"

#include <stdatomic.h>
#include <stdint.h>

struct group {
    int size;
    int *pes;    /* by rank */
    int stride;  /* between them if it is constant, otherwise 0 */
    uint64_t id; /* never reused */
    struct rounds *rounds;
    CACHE_ALIGNED _Atomic int references;
};

/* Each comes with one reference. The first takes over pes, which is from allocate. */
struct group *group_create(int *pes, int size);
struct group *group_create_strided(int first_pe, int stride, int size);

struct group *group_retain(struct group *group);
void group_release(struct group *group);

/* -1 for a PE that is not a member. */
int group_rank_of(const struct group *group, int pe);
