#include "core/collectives/group.h"

#include "core/collectives/rounds.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static int constant_stride(const int *pes, int size)
{
    int stride = size > 1 ? pes[1] - pes[0] : 1;
    for (int rank = 2; rank < size; rank++)
        if (pes[rank] - pes[rank - 1] != stride)
            return 0;
    return stride;
}

struct group *group_create(int *pes, int size)
{
    static _Atomic uint64_t next_id;
    struct group *group = allocate_aligned(1, sizeof *group);
    group->size = size;
    group->pes = pes;
    group->stride = size ? constant_stride(pes, size) : 0;
    group->id = next_id++;
    group->rounds = rounds_create(size);
    group->references = 1;
    return group;
}

struct group *group_create_strided(int first_pe, int stride, int size)
{
    int *pes = allocate((size_t)size, sizeof *pes);
    for (int rank = 0; rank < size; rank++)
        pes[rank] = first_pe + rank * stride;
    return group_create(pes, size);
}

struct group *group_create_two_sided(const int *first, int first_size, const int *second,
                                     int second_size)
{
    int size = first_size + second_size, *pes = allocate((size_t)size, sizeof *pes);
    memcpy(pes, first, (size_t)first_size * sizeof *pes);
    memcpy(pes + first_size, second, (size_t)second_size * sizeof *pes);
    struct group *group = group_create(pes, size);
    group->boundary = first_size;
    return group;
}

struct group *group_duplicate(const struct group *group)
{
    return group_create_two_sided(group->pes, group->boundary, group->pes + group->boundary,
                                  group->size - group->boundary);
}

struct group *group_retain(struct group *group)
{
    atomic_fetch_add_explicit(&group->references, 1, memory_order_relaxed);
    return group;
}

void group_release(struct group *group)
{
    if (atomic_fetch_sub_explicit(&group->references, 1, memory_order_acq_rel) > 1)
        return;
    rounds_destroy(group->rounds);
    free(group->pes);
    free(group);
}

int group_rank_of(const struct group *group, int pe)
{
    if (group->stride) {
        int distance = pe - group->pes[0], rank = distance / group->stride;
        return distance % group->stride == 0 && rank >= 0 && rank < group->size ? rank : -1;
    }
    for (int rank = 0; rank < group->size; rank++)
        if (group->pes[rank] == pe)
            return rank;
    return -1;
}
