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

static bool is_on_first_side(const struct split_part *member)
{
    return member->part.rank < member->part.group->boundary;
}

static int by_color_side_key_and_rank(const void *left_entry, const void *right_entry)
{
    const struct split_part *left = *(struct split_part *const *)left_entry;
    const struct split_part *right = *(struct split_part *const *)right_entry;
    if (left->color == right->color && is_on_first_side(left) != is_on_first_side(right))
        return compare(left->part.rank, right->part.rank);
    return by_color_key_and_rank(left_entry, right_entry);
}

static void form_group(struct split_part *const *members, int size, bool has_two_sides)
{
    int boundary = 0;
    while (has_two_sides && boundary < size && is_on_first_side(members[boundary]))
        boundary++;
    if (has_two_sides && (boundary == 0 || boundary == size))
        return;
    int *pes = allocate((size_t)size, sizeof *pes);
    for (int rank = 0; rank < size; rank++)
        pes[rank] = members[rank]->part.group->pes[members[rank]->part.rank];
    struct group *group = group_create(pes, size);
    group->boundary = boundary;
    for (int rank = 0; rank < size; rank++) {
        members[rank]->new_group = rank ? group_retain(group) : group;
        members[rank]->new_rank = rank;
    }
}

static void split(const struct round *round, bool has_two_sides)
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
    qsort(sorted, (size_t)count, sizeof *sorted,
          has_two_sides ? by_color_side_key_and_rank : by_color_key_and_rank);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->color == sorted[first]->color)
            end++;
        form_group(sorted + first, end - first, has_two_sides);
    }
    free(sorted);
}

bool split_begin(const struct round *round)
{
    split(round, round->parts[0]->group->boundary);
    return false;
}

bool merge_begin(const struct round *round)
{
    split(round, false);
    return false;
}

const struct collective split_collective = {.name = "split", .begin = split_begin};
