#include "schedule/explore/wakeup_tree.h"

#include "schedule/explore/reversals.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 2000000 };

struct wakeup_node {
    struct step step;
    struct wakeup_node *parent, *child, *sibling;
    uint32_t waiting, unfinished; /* leaves, from here down */
    /* A leaf, or a step that its run went on with. What lies below is for that run to find. */
    bool is_closed;
};

/* The first step of a branch further left, for as long as the run's steps leave it unaffected. */
struct sleeper {
    const struct step *step;
    size_t from, until;
};

struct insertion {
    struct wakeup_tree *tree;
    struct graph *graph;
    ARRAY_OF(const struct step *) steps; /* of the run */
    ARRAY_OF(struct wakeup_node *) path; /* before each of them, as far as nodes have been needed */
    ARRAY_OF(struct sleeper) sleepers;
    bool is_full;
};

static struct wakeup_node *add_child(struct wakeup_tree *tree, struct wakeup_node *parent,
                                     const struct step *step)
{
    struct wakeup_node *node = allocate(1, sizeof *node), **place = &parent->child;
    *node = (struct wakeup_node){*step, .parent = parent};
    while (*place)
        place = &(*place)->sibling;
    tree->nodes++;
    return *place = node;
}

static void make_leaf(struct wakeup_node *node)
{
    for (node->is_closed = true; node; node = node->parent) {
        node->waiting++;
        node->unfinished++;
    }
}

struct wakeup_tree wakeup_tree_new(void)
{
    struct wakeup_tree tree = {allocate(1, sizeof *tree.root), 0};
    make_leaf(tree.root);
    return tree;
}

/* With no recursion: a branch is as deep as a run is long. */
static void free_children(struct wakeup_tree *tree, struct wakeup_node *top)
{
    for (struct wakeup_node *node = top; top->child;) {
        while (node->child)
            node = node->child;
        struct wakeup_node *parent = node->parent;
        parent->child = node->sibling;
        free(node);
        tree->nodes--;
        node = parent;
    }
}

void wakeup_tree_free(struct wakeup_tree *tree)
{
    free_children(tree, tree->root);
    free(tree->root);
}

size_t wakeup_tree_leaves_waiting(const struct wakeup_tree *tree)
{
    return tree->root->waiting;
}

struct wakeup_node *wakeup_tree_take(struct wakeup_tree *tree, struct step *steps, size_t *count)
{
    struct wakeup_node *node = tree->root;
    if (!node->waiting)
        return NULL;
    for (*count = 0, node->waiting--; node->child; node->waiting--) {
        for (node = node->child; !node->waiting;)
            node = node->sibling;
        steps[(*count)++] = node->step;
    }
    return node;
}

static bool are_dependent(const struct step *one, const struct step *other)
{
    return one->actor == other->actor || footprints_conflict(&one->footprint, &other->footprint);
}

/* Whether some schedule that begins with these steps can as well begin with that one. Sets *place
 * to where it is among them, or to their count. */
static bool is_weak_initial(struct insertion *insertion, const struct step *step,
                            struct reversal reversal, size_t *place)
{
    for (*place = 0; *place < reversal.count && !are_dependent(step, reversal.steps[*place]);)
        ++*place;
    insertion->graph->work_left -= (int64_t)*place;
    return *place == reversal.count || (reversal.steps[*place]->actor == step->actor &&
                                        reversal.steps[*place]->alternative == step->alternative);
}

static bool is_asleep(struct insertion *insertion, struct reversal reversal)
{
    for (size_t index = 0; index < insertion->sleepers.count; index++) {
        const struct sleeper *sleeper = &insertion->sleepers.items[index];
        if (sleeper->from <= reversal.position && reversal.position <= sleeper->until &&
            is_weak_initial(insertion, sleeper->step, reversal, &(size_t){0}))
            return true;
    }
    return false;
}

static struct wakeup_node *node_after(struct insertion *insertion, size_t steps)
{
    while (insertion->path.count <= steps) {
        size_t last = insertion->path.count - 1;
        struct wakeup_node *node =
            add_child(insertion->tree, insertion->path.items[last], insertion->steps.items[last]);
        node->is_closed = true;
        APPEND(insertion->path, node);
    }
    return insertion->path.items[steps];
}

static void insert(struct reversal reversal, void *context)
{
    struct insertion *insertion = context;
    if (is_asleep(insertion, reversal))
        return;
    struct wakeup_node *taken = node_after(insertion, reversal.position + 1);
    struct wakeup_node *parent = taken->parent;
    for (struct wakeup_node *node = taken->sibling; node;) {
        size_t place;
        if (!is_weak_initial(insertion, &node->step, reversal, &place)) {
            node = node->sibling;
            continue;
        }
        if (place < reversal.count) {
            memmove(reversal.steps + 1, reversal.steps, place * sizeof *reversal.steps);
            reversal.steps++;
            reversal.count--;
        }
        if (node->is_closed || !reversal.count)
            return;
        parent = node;
        node = node->child;
    }
    if (insertion->tree->nodes + reversal.count > MOST_NODES) {
        insertion->is_full = true;
        return;
    }
    for (size_t index = 0; index < reversal.count; index++)
        parent = add_child(insertion->tree, parent, reversal.steps[index]);
    make_leaf(parent);
}

static void find_sleepers(struct insertion *insertion)
{
    for (size_t from = 0; from + 1 < insertion->path.count; from++) {
        for (const struct wakeup_node *node = insertion->path.items[from]->child;
             node != insertion->path.items[from + 1]; node = node->sibling) {
            size_t until = from;
            while (until < insertion->steps.count &&
                   !are_dependent(&node->step, insertion->steps.items[until]))
                until++;
            APPEND(insertion->sleepers, (struct sleeper){&node->step, from, until});
        }
    }
}

/* A finished branch must stay while a run further left may insert into it. */
static void prune_along(struct wakeup_tree *tree, struct wakeup_node *const *path, size_t count)
{
    bool is_safe = true;
    for (size_t depth = 0; depth < count; depth++) {
        bool is_next_safe = false, is_next_freed = false;
        is_safe |= path[depth]->is_closed;
        for (struct wakeup_node *node = path[depth]->child; node; node = node->sibling) {
            bool is_next = depth + 1 < count && node == path[depth + 1];
            is_next_safe |= is_next && is_safe;
            if (!node->unfinished && (is_safe || node->is_closed)) {
                free_children(tree, node);
                is_next_freed |= is_next;
            }
            is_safe &= !node->unfinished;
        }
        if (is_next_freed)
            return;
        is_safe = is_next_safe;
    }
}

const char *wakeup_tree_finish(struct wakeup_tree *tree, struct wakeup_node *leaf,
                               struct graph *graph)
{
    struct insertion insertion = {tree, graph, .is_full = false};
    for (const struct wakeup_node *node = leaf; node; node = node->parent)
        APPEND(insertion.path, NULL);
    size_t depth = insertion.path.count;
    for (struct wakeup_node *node = leaf; node; node = node->parent)
        insertion.path.items[--depth] = node;
    const char *doubt = NULL;
    if (graph) {
        for (int32_t index = 0; index < graph->count; index++)
            if (!graph_event(graph, index)->is_join)
                APPEND(insertion.steps, &graph_event(graph, index)->step);
        find_sleepers(&insertion);
        doubt = reversals_find(graph, insert, &insertion);
    }
    for (struct wakeup_node *node = leaf; node; node = node->parent)
        node->unfinished--;
    prune_along(tree, insertion.path.items, insertion.path.count);
    free(insertion.steps.items);
    free(insertion.path.items);
    free(insertion.sleepers.items);
    return insertion.is_full ? "there are more schedules waiting than the search can hold" : doubt;
}

struct tree_estimate wakeup_tree_estimate(const struct wakeup_tree *tree)
{
    struct tree_estimate estimate = {0, 1};
    for (const struct wakeup_node *node = tree->root; node && node->child;) {
        const struct wakeup_node *first_unfinished = NULL;
        double branches = 0, finished = 0;
        for (const struct wakeup_node *child = node->child; child; child = child->sibling) {
            branches++;
            finished += !child->unfinished;
            if (child->unfinished && !first_unfinished)
                first_unfinished = child;
        }
        estimate.runs *= branches;
        estimate.share_done += finished / estimate.runs;
        node = first_unfinished;
    }
    return estimate;
}
