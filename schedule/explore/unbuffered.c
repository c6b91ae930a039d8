#include "schedule/explore/unbuffered.h"

#include <stdlib.h>

struct replaying {
    struct graph *graph;
    bool *is_done;
    int32_t first_undone;
};

static bool are_done(const struct replaying *replaying, struct event_span span)
{
    for (size_t each = 0; each < span.count; each++)
        if (!replaying->is_done[span.items[each]])
            return false;
    return true;
}

static bool has_its_causes(const struct replaying *replaying, int32_t index)
{
    int32_t match = graph_event(replaying->graph, index)->match;
    return (match == NO_EVENT || (match != NEVER && replaying->is_done[match])) &&
           are_done(replaying, graph_causes(replaying->graph, index));
}

static void go_on_unbuffered(struct replaying *replaying)
{
    struct graph *graph = replaying->graph;
    for (bool has_moved = true; has_moved && graph->work_left > 0;) {
        has_moved = false;
        graph->work_left -= graph->count - replaying->first_undone;
        for (int32_t index = replaying->first_undone; index < graph->count; index++)
            if (!replaying->is_done[index] && has_its_causes(replaying, index) &&
                are_done(replaying, graph_conflicts(graph, index)))
                replaying->is_done[index] = has_moved = true;
        while (replaying->first_undone < graph->count &&
               replaying->is_done[replaying->first_undone])
            replaying->first_undone++;
    }
}

/* The event of an actor that could go now, though not as it did; NO_EVENT if there is none, and
 * NEVER for one that never went. In any deadlock further on, it has gone. */
static int32_t find_live_actor(const struct replaying *replaying)
{
    const struct graph *graph = replaying->graph;
    int32_t total = graph->count + (int32_t)graph->record->untaken_count;
    for (int32_t index = replaying->first_undone; index < total; index++) {
        const struct event *event = graph_event(graph, index);
        int32_t own = index < graph->count ? index : event->rival;
        if ((own != NO_EVENT && replaying->is_done[own]) || event->condition.kind ||
            event->step.alternative == ALTERNATIVE_MISS || !has_its_causes(replaying, index))
            continue;
        return own == NO_EVENT ? NEVER : own;
    }
    return NO_EVENT;
}

static void do_with_its_past(struct replaying *replaying, int32_t wanted)
{
    struct graph *graph = replaying->graph;
    past_begin(graph, wanted);
    past_add(graph, wanted);
    for (int32_t index = wanted; index >= replaying->first_undone; index--)
        replaying->is_done[index] = replaying->is_done[index] || past_includes(graph, index);
}

void unbuffered_find_standstills(struct graph *graph, standstill_visitor *visit, void *context)
{
    struct replaying replaying = {graph, allocate((size_t)graph->count + 1, sizeof(bool)), 0};
    ARRAY_OF(struct step) steps = {0};
    for (go_on_unbuffered(&replaying);
         replaying.first_undone < graph->count && graph->work_left > 0;
         go_on_unbuffered(&replaying)) {
        int32_t live = find_live_actor(&replaying);
        if (live == NEVER)
            break;
        if (live == NO_EVENT) {
            steps.count = 0;
            for (int32_t index = 0; index < graph->count; index++)
                if (replaying.is_done[index] && !graph_event(graph, index)->is_join)
                    APPEND(steps, graph_event(graph, index)->step);
            visit(steps.items, steps.count, context);
        }
        do_with_its_past(&replaying, live == NO_EVENT ? replaying.first_undone : live);
    }
    free(steps.items);
    free(replaying.is_done);
}
