/* Splitting a group: the collective behind new teams and communicators. */
#pragma once

#include "core/collectives/collective.h"

enum { SPLIT_NO_COLOR = -1 };

struct split_part {
    struct part part;
    /* Members of one color form a new group, ordered by key and then by their old rank. Each
     * keeps its side, and a color that one of two sides lacks forms none. */
    int color, key;
    /* When the round is done: a reference to that group, or NULL for SPLIT_NO_COLOR. */
    struct group *new_group;
    int new_rank;
};

extern const struct collective split_collective;

/* Its begin, for a collective that checks something more before it splits. */
bool split_begin(const struct round *round);
/* The same, but the new groups have one side. */
bool merge_begin(const struct round *round);
