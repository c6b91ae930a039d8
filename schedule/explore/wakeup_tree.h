/* The runs that have been made and are still to be made, as a tree of steps: optimal dynamic
 * partial-order reduction (Abdulla, Aronis, Jonsson and Sagonas, 2014).
 *
 * Each leaf is the beginning of one run. A reversal becomes a leaf unless a branch further left has
 * covered it (that branch's first step is asleep), or one further right will. Since only the order
 * of branches counts, and not when they are run, many leaves can be run at once. Branches that
 * nothing can need again are freed. */
#pragma once

#include "schedule/explore/happens_before.h"

struct wakeup_node;

struct wakeup_tree {
    struct wakeup_node *root;
    size_t nodes;
};

struct wakeup_tree wakeup_tree_new(void);
void wakeup_tree_free(struct wakeup_tree *tree);

size_t wakeup_tree_leaves_waiting(const struct wakeup_tree *tree);

/* The leftmost that has not been taken, or NULL. Writes the steps that lead to it. */
struct wakeup_node *wakeup_tree_take(struct wakeup_tree *tree, struct step *steps, size_t *count);

/* Adds the reversals of the leaf's run, if there is a graph. Returns why some may be missing. */
const char *wakeup_tree_finish(struct wakeup_tree *tree, struct wakeup_node *leaf,
                               struct graph *graph);

struct tree_estimate {
    double share_done;
    double runs; /* if all branches were like the one that is being run */
};

struct tree_estimate wakeup_tree_estimate(const struct wakeup_tree *tree);
