#include "schedule/explore/happens_before.h"

#include <stdlib.h>
#include <sys/param.h>

const struct event *graph_event(const struct graph *graph, int32_t index)
{
    return index < graph->count ? &graph->record->events[index]
                                : &graph->record->untaken[index - graph->count];
}

struct event_span graph_causes(const struct graph *graph, int32_t index)
{
    const struct event *event = graph_event(graph, index);
    if (graph->is_loose && event->may_be_early && !event->is_join)
        return (struct event_span){event->early_causes, event->early_count};
    return (struct event_span){graph->record->causes + event->first_cause, event->cause_count};
}

struct event_span graph_conflicts(const struct graph *graph, int32_t index)
{
    const struct vertex *vertex = &graph->vertices[index];
    return (struct event_span){
        vertex->conflict_count ? graph->conflicts.items + vertex->first_conflict : NULL,
        vertex->conflict_count};
}

static const struct footprint *footprint_of(const struct graph *graph, int32_t index)
{
    return &graph_event(graph, index)->step.footprint;
}

static int by_start(const void *left, const void *right, void *graph)
{
    uint64_t one = footprint_of(graph, *(const int32_t *)left)->start;
    uint64_t other = footprint_of(graph, *(const int32_t *)right)->start;
    return (one > other) - (one < other);
}

static void find_clusters(struct graph *graph, int32_t total)
{
    ARRAY_OF(int32_t) sorted = {0};
    for (int32_t index = 0; index < total; index++) {
        graph->vertices[index].cluster = -1;
        if (footprint_of(graph, index)->mode)
            APPEND(sorted, index);
    }
    if (sorted.count)
        qsort_r(sorted.items, sorted.count, sizeof *sorted.items, by_start, graph);
    uint64_t start = 0, end = 0;
    for (size_t each = 0; each < sorted.count; each++) {
        const struct footprint *own = footprint_of(graph, sorted.items[each]);
        if (!each || own->start >= end) {
            APPEND(graph->clusters, (struct cluster){.is_uniform = true});
            start = own->start;
        } else if (own->start != start || own->start + own->size != end) {
            graph->clusters.items[graph->clusters.count - 1].is_uniform = false;
        }
        end = MAX(end, own->start + own->size);
        graph->vertices[sorted.items[each]].cluster = (int32_t)graph->clusters.count - 1;
    }
    free(sorted.items);
}

static bool covers(const struct footprint *one, const struct footprint *other)
{
    return one->start <= other->start && other->start + other->size <= one->start + one->size;
}

static bool are_alike(const struct footprint *one, const struct footprint *other)
{
    return footprints_commute(one, other) && (one->mode == READS_BYTES || one->size == other->size);
}

static void find_conflicts(struct graph *graph, int32_t index)
{
    struct vertex *vertex = &graph->vertices[index];
    struct cluster *cluster = &graph->clusters.items[vertex->cluster];
    const struct footprint *own = footprint_of(graph, index);
    vertex->first_conflict = (uint32_t)graph->conflicts.count;
    vertex->place = vertex->series = (int32_t)cluster->members.count;
    for (int32_t place = vertex->place - 1; place >= 0 && graph->work_left-- > 0; place--) {
        int32_t earlier = cluster->members.items[place];
        const struct vertex *other = &graph->vertices[earlier];
        const struct footprint *theirs = footprint_of(graph, earlier);
        if (are_alike(own, theirs)) {
            if (place == vertex->place - 1)
                vertex->series = other->series;
            place = other->series;
        } else if (footprints_conflict(own, theirs)) {
            if (other->next_barrier > vertex->last_barrier)
                APPEND(graph->conflicts, earlier);
            if ((theirs->mode == WRITES_BYTES && covers(theirs, own)) ||
                (cluster->is_uniform && place == other->series))
                break;
        }
    }
    vertex->conflict_count = (uint32_t)graph->conflicts.count - vertex->first_conflict;
    APPEND(cluster->members, index);
}

static void visit_earlier(struct graph *graph, int32_t index,
                          void (*visit)(struct graph *, int32_t earlier, void *), void *context)
{
    struct event_span spans[] = {graph_causes(graph, index), graph_conflicts(graph, index)};
    for (size_t span = 0; span < COUNT_OF(spans); span++)
        for (size_t each = 0; each < spans[span].count; each++)
            visit(graph, spans[span].items[each], context);
}

static void inherit_barrier(struct graph *graph, int32_t earlier, void *vertex)
{
    int32_t *last = &((struct vertex *)vertex)->last_barrier;
    *last = MAX(*last, graph->vertices[earlier].last_barrier);
}

struct sealing {
    int32_t barrier;
    ARRAY_OF(int32_t) stack;
};

static void seal(struct graph *graph, int32_t earlier, void *context)
{
    struct sealing *sealing = context;
    if (graph->vertices[earlier].next_barrier == NEVER) {
        graph->vertices[earlier].next_barrier = sealing->barrier;
        APPEND(sealing->stack, earlier);
    }
}

static void note_barrier(struct graph *graph, int32_t index)
{
    struct sealing sealing = {.barrier = index};
    graph->vertices[index].last_barrier = index;
    seal(graph, index, &sealing);
    while (sealing.stack.count)
        visit_earlier(graph, sealing.stack.items[--sealing.stack.count], seal, &sealing);
    free(sealing.stack.items);
}

struct graph graph_of(const struct record *record, int64_t work, bool is_loose)
{
    struct graph graph = {record, (int32_t)record->event_count, is_loose, .work_left = work};
    int32_t total = graph.count + (int32_t)record->untaken_count, steps = 0;
    graph.vertices = allocate((size_t)total + 1, sizeof *graph.vertices);
    find_clusters(&graph, total);
    for (int32_t index = 0; index < total; index++) {
        struct vertex *vertex = &graph.vertices[index];
        const struct event *event = graph_event(&graph, index);
        vertex->next_barrier = NEVER;
        vertex->last_barrier = NO_EVENT;
        vertex->position = steps;
        steps += !event->is_join;
        visit_earlier(&graph, index, inherit_barrier, vertex);
        if (vertex->cluster >= 0 && index < graph.count)
            find_conflicts(&graph, index);
        else if (vertex->cluster >= 0)
            vertex->place = (int32_t)graph.clusters.items[vertex->cluster].members.count;
        visit_earlier(&graph, index, inherit_barrier, vertex);
        if (event->is_barrier && !(is_loose && event->may_be_early))
            note_barrier(&graph, index);
    }
    return graph;
}

void graph_free(struct graph *graph)
{
    for (size_t index = 0; index < graph->clusters.count; index++)
        free(graph->clusters.items[index].members.items);
    free(graph->clusters.items);
    free(graph->conflicts.items);
    free(graph->vertices);
}

static void mark(struct graph *graph, int32_t earlier, void *unused)
{
    (void)unused;
    graph->vertices[earlier].sweep = graph->sweep;
}

void past_add(struct graph *graph, int32_t index)
{
    mark(graph, index, NULL);
    graph->sweep_at = MAX(graph->sweep_at, index);
    graph->sweep_barrier = MAX(graph->sweep_barrier, graph->vertices[index].last_barrier);
}

void past_begin(struct graph *graph, int32_t index)
{
    graph->sweep++;
    graph->sweep_at = graph->sweep_barrier = NO_EVENT;
    struct event_span causes = graph_causes(graph, index);
    for (size_t each = 0; each < causes.count; each++)
        past_add(graph, causes.items[each]);
}

bool past_includes(struct graph *graph, int32_t index)
{
    const struct vertex *wanted = &graph->vertices[index];
    if (wanted->next_barrier <= graph->sweep_barrier)
        return true;
    for (; graph->sweep_at > index && wanted->sweep != graph->sweep; graph->sweep_at--) {
        graph->work_left--;
        if (graph->vertices[graph->sweep_at].sweep == graph->sweep)
            visit_earlier(graph, graph->sweep_at, mark, NULL);
    }
    return wanted->sweep == graph->sweep;
}
