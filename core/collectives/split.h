/* Splitting a group: the collective behind new teams and communicators. */
#pragma once

#include "core/collectives/collective.h"

enum { SPLIT_NO_COLOR = -1 };

struct split_part {
    struct part part;
    /* Members of one color form a new group, ordered by key and then by their old rank. */
    int color, key;
    /* When the round is done: a reference to that group, or NULL for SPLIT_NO_COLOR. */
    struct group *new_group;
    int new_rank;
};

extern const struct collective split_collective;

/* Its begin, for a collective that checks something more before it splits. */
bool split_begin(const struct round *round);
