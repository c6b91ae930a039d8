/* The stretches of a file that have been accessed: an interval tree of equally spaced blocks. A
 * column of a matrix is thus one node, however many rows it has. */
#pragma once

#include "core/job/op.h"

struct file_stretch {
    uint64_t start, end;         /* of its span */
    uint64_t block_size, stride; /* equal if it has no gaps */
    struct file_access_record *record;
    /* The tree is a treap by start, and then by address. */
    struct file_stretch *children[2];
    uint64_t last_end; /* in its subtree */
};

/* The region's addresses are offsets, and its stride is not negative. */
struct file_stretch stretch_of(struct region region);

/* Sets the offset to the first byte that is in both, if there is one. */
bool stretches_share(const struct file_stretch *one, const struct file_stretch *other,
                     uint64_t *offset);

/* False may also mean that it is hard to tell. */
bool stretch_covers(const struct file_stretch *whole, const struct file_stretch *part);

void stretches_add(struct file_stretch **tree, struct file_stretch *stretch);
void stretches_remove(struct file_stretch **tree, const struct file_stretch *stretch);

/* Takes out the first, and leaves a tree that is fit only for more of the same. */
struct file_stretch *stretches_dismantle(struct file_stretch **tree);

/* Lists those whose spans overlap or touch the wanted one's, as many as there is room for. */
size_t stretches_near(struct file_stretch *tree, const struct file_stretch *wanted,
                      struct file_stretch **found, size_t room);
