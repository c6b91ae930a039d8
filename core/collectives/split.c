#include "core/collectives/split.h"

#include "core/memory.h"

#include <stdlib.h>

static int compare(int left, int right)
{
    return (left > right) - (left < right);
}

static int by_color_key_and_rank(const void *left_entry, const void *right_entry)
{
    const struct split_part *left = *(struct split_part *const *)left_entry;
    const struct split_part *right = *(struct split_part *const *)right_entry;
    if (left->color != right->color)
        return compare(left->color, right->color);
    if (left->key != right->key)
        return compare(left->key, right->key);
    return compare(left->part.rank, right->part.rank);
}

static void form_group(struct split_part *const *members, int size)
{
    int *pes = allocate((size_t)size, sizeof *pes);
    for (int rank = 0; rank < size; rank++)
        pes[rank] = members[rank]->part.group->pes[members[rank]->part.rank];
    struct group *group = group_create(pes, size);
    for (int rank = 0; rank < size; rank++) {
        members[rank]->new_group = rank ? group_retain(group) : group;
        members[rank]->new_rank = rank;
    }
}

bool split_begin(const struct round *round)
{
    struct split_part **sorted = allocate((size_t)round->size, sizeof *sorted);
    int count = 0;
    for (int rank = 0; rank < round->size; rank++) {
        struct split_part *member = (struct split_part *)round->parts[rank];
        member->new_group = NULL;
        member->new_rank = -1;
        if (member->color != SPLIT_NO_COLOR)
            sorted[count++] = member;
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_color_key_and_rank);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->color == sorted[first]->color)
            end++;
        form_group(sorted + first, end - first);
    }
    free(sorted);
    return false;
}

const struct collective split_collective = {.name = "split", .begin = split_begin};
