#include "check/race/files/stretches.h"

#include <sys/param.h>

struct file_stretch stretch_of(struct region region)
{
    uint64_t start = (uintptr_t)region.start, stride = (uint64_t)region.stride;
    uint64_t size = (region.blocks - 1) * stride + region.block_size;
    bool has_gaps = region.blocks > 1 && stride > region.block_size;
    return (struct file_stretch){start, start + size, has_gaps ? region.block_size : size,
                                 .stride = has_gaps ? stride : size};
}

/* Where the first block begins that ends after the offset; this may be past the stretch's end. */
static uint64_t block_from(const struct file_stretch *stretch, uint64_t offset)
{
    uint64_t first_end = stretch->start + stretch->block_size;
    return offset < first_end
               ? stretch->start
               : stretch->start + ((offset - first_end) / stretch->stride + 1) * stretch->stride;
}

/* Each in turn skips to the other's block. With equal strides the pattern soon repeats. */
bool stretches_share(const struct file_stretch *one, const struct file_stretch *other,
                     uint64_t *offset)
{
    uint64_t from = MAX(one->start, other->start), end = MIN(one->end, other->end);
    if (one->stride == other->stride)
        end = MIN(end, from + one->stride);
    for (uint64_t at = from; at < end;) {
        uint64_t next = MAX(block_from(one, at), block_from(other, at));
        if (next <= at) {
            *offset = at;
            return true;
        }
        at = next;
    }
    return false;
}

bool stretch_covers(const struct file_stretch *whole, const struct file_stretch *part)
{
    if (part->start < whole->start || part->end > whole->end)
        return false;
    return whole->stride == whole->block_size ||
           (whole->stride == part->stride &&
            (part->start - whole->start) % whole->stride + part->block_size <= whole->block_size);
}

/* Not of the address alone: freed nodes come back from malloc in the order of their removal. */
static uint64_t priority_of(const struct file_stretch *stretch)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t bits = ((uintptr_t)stretch + stretch->start * odd) * odd;
    return (bits ^ bits >> 32) * odd;
}

/* The side of the node on which the stretch belongs. */
static bool side_for(const struct file_stretch *node, const struct file_stretch *stretch)
{
    return stretch->start != node->start ? stretch->start > node->start
                                         : (uintptr_t)stretch > (uintptr_t)node;
}

static void update(struct file_stretch *node)
{
    node->last_end = node->end;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            node->last_end = MAX(node->last_end, node->children[side]->last_end);
}

/* Puts that child in its parent's place. */
static void rotate(struct file_stretch **tree, bool side)
{
    struct file_stretch *parent = *tree, *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    update(parent);
    update(child);
    *tree = child;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic */

void stretches_add(struct file_stretch **tree, struct file_stretch *stretch)
{
    if (!*tree) {
        stretch->children[0] = stretch->children[1] = NULL;
        *tree = stretch;
    } else {
        bool side = side_for(*tree, stretch);
        stretches_add(&(*tree)->children[side], stretch);
        if (priority_of((*tree)->children[side]) > priority_of(*tree))
            rotate(tree, side);
    }
    update(*tree);
}

void stretches_remove(struct file_stretch **tree, const struct file_stretch *stretch)
{
    struct file_stretch *const *children = (*tree)->children;
    if (*tree == stretch && (!children[0] || !children[1])) {
        *tree = children[!children[0]];
        return;
    }
    if (*tree == stretch)
        rotate(tree, priority_of(children[1]) > priority_of(children[0]));
    stretches_remove(&(*tree)->children[side_for(*tree, stretch)], stretch);
    update(*tree);
}

size_t stretches_near(struct file_stretch *tree, const struct file_stretch *wanted,
                      struct file_stretch **found, size_t room)
{
    if (!tree || !room || tree->last_end < wanted->start)
        return 0;
    size_t count = stretches_near(tree->children[0], wanted, found, room);
    if (count == room || tree->start > wanted->end)
        return count;
    if (tree->end >= wanted->start)
        found[count++] = tree;
    return count + stretches_near(tree->children[1], wanted, found + count, room - count);
}

/* NOLINTEND(misc-no-recursion) */

struct file_stretch *stretches_dismantle(struct file_stretch **tree)
{
    while ((*tree)->children[0])
        rotate(tree, 0);
    struct file_stretch *first = *tree;
    *tree = first->children[1];
    return first;
}
