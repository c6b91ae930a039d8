/* An ordered set of disjoint ranges that can also find the first one of some length. Every
 * operation takes logarithmic time. A set is a pointer to its root, NULL when it is empty; the
 * caller owns the ranges. */
#pragma once

#include <stddef.h>

struct heap_range {
    size_t start, length;
    struct heap_range *below, *above;
    size_t longest; /* in this subtree */
};

static inline size_t range_end(const struct heap_range *range)
{
    return range->start + range->length;
}

void ranges_insert(struct heap_range **set, struct heap_range *range);
void ranges_remove(struct heap_range **set, const struct heap_range *range);

/* Moves the ends of a range in the set. It must keep its place among the others. */
void ranges_reshape(struct heap_range *set, struct heap_range *range, size_t start, size_t end);

/* The range that holds this position, or NULL. */
struct heap_range *ranges_at(struct heap_range *set, size_t position);

/* The first range that ends after this position and has at least this length, or NULL. */
struct heap_range *ranges_first(struct heap_range *set, size_t position, size_t length);
