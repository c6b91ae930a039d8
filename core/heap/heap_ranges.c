/* A treap: a search tree by start, and a heap by a hash of each range's address, which balances it
 * as well as chance would. No answer depends on the tree's shape. */
#include "core/heap/heap_ranges.h"

#include <stdint.h>

/* The finalizer of SplitMix64. */
static uint64_t priority(const struct heap_range *range)
{
    uint64_t bits = (uintptr_t)range;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static struct heap_range *measured(struct heap_range *tree)
{
    tree->longest = tree->length;
    if (tree->below && tree->below->longest > tree->longest)
        tree->longest = tree->below->longest;
    if (tree->above && tree->above->longest > tree->longest)
        tree->longest = tree->above->longest;
    return tree;
}

static void split(struct heap_range *tree, size_t start, struct heap_range **below,
                  struct heap_range **above)
{
    if (!tree) {
        *below = *above = NULL;
    } else if (tree->start < start) {
        split(tree->above, start, &tree->above, above);
        *below = measured(tree);
    } else {
        split(tree->below, start, below, &tree->below);
        *above = measured(tree);
    }
}

static struct heap_range *joined(struct heap_range *below, struct heap_range *above)
{
    if (!below || !above)
        return below ? below : above;
    if (priority(below) > priority(above)) {
        below->above = joined(below->above, above);
        return measured(below);
    }
    above->below = joined(below, above->below);
    return measured(above);
}

void ranges_insert(struct heap_range **set, struct heap_range *range)
{
    struct heap_range *root = *set;
    if (root && priority(root) > priority(range)) {
        ranges_insert(range->start < root->start ? &root->below : &root->above, range);
        measured(root);
    } else {
        split(root, range->start, &range->below, &range->above);
        *set = measured(range);
    }
}

void ranges_remove(struct heap_range **set, const struct heap_range *range)
{
    struct heap_range *root = *set;
    if (root == range) {
        *set = joined(root->below, root->above);
    } else {
        ranges_remove(range->start < root->start ? &root->below : &root->above, range);
        measured(root);
    }
}

void ranges_reshape(struct heap_range *set, struct heap_range *range, size_t start, size_t end)
{
    if (set == range) {
        range->start = start;
        range->length = end - start;
    } else {
        ranges_reshape(range->start < set->start ? set->below : set->above, range, start, end);
    }
    measured(set);
}

struct heap_range *ranges_at(struct heap_range *set, size_t position)
{
    while (set && position - set->start >= set->length)
        set = position < set->start ? set->below : set->above;
    return set;
}

struct heap_range *ranges_first(struct heap_range *set, size_t position, size_t length)
{
    if (!set || set->longest < length)
        return NULL;
    if (range_end(set) > position) {
        struct heap_range *earlier = ranges_first(set->below, position, length);
        if (earlier)
            return earlier;
        if (set->length >= length)
            return set;
    }
    return ranges_first(set->above, position, length);
}
