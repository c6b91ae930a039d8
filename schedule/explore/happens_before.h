/* The order among a run's events: each comes after its causes, and after the earlier events that it
 * conflicts with. There are too many actors for vector clocks, so questions are answered by sweeps
 * over the graph, which barriers cut short. */
#pragma once

#include "schedule/array.h"
#include "schedule/execution.h"

struct event_span {
    const int32_t *items;
    size_t count;
};

/* The events whose footprints overlap, directly or through others. */
struct cluster {
    ARRAY_OF(int32_t) members; /* in the order of the run */
    bool is_uniform;           /* all have the same bytes */
};

struct graph {
    const struct record *record;
    int32_t count;
    bool is_loose; /* collectives return as early as they may */
    struct vertex {
        uint32_t first_conflict, conflict_count;
        int32_t cluster, place; /* in it; for an untaken one, the count of its members */
        int32_t series;         /* the first place from which the members commute with it */
        int32_t position;       /* among the steps */
        int32_t next_barrier, last_barrier;
        uint32_t sweep;
    } * vertices; /* the events, and then the untaken ones */
    ARRAY_OF(int32_t) conflicts;
    ARRAY_OF(struct cluster) clusters;
    int64_t work_left; /* once it is negative, answers may be wrong */

    uint32_t sweep;
    int32_t sweep_at, sweep_barrier;
};

struct graph graph_of(const struct record *record, int64_t work, bool is_loose);
void graph_free(struct graph *graph);

/* An index from graph->count on is of an untaken event. */
const struct event *graph_event(const struct graph *graph, int32_t index);
struct event_span graph_causes(const struct graph *graph, int32_t index);
/* Enough of those that it conflicts with to imply the others, latest first. */
struct event_span graph_conflicts(const struct graph *graph, int32_t index);

/* One set at a time: the past of an event's causes, and of whatever is added. */
void past_begin(struct graph *graph, int32_t index);
bool past_includes(struct graph *graph, int32_t index);
/* Only one that has just been asked about. */
void past_add(struct graph *graph, int32_t index);
