#include "schedule/explore/reversals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_CANDIDATES = 64 };

struct finder {
    struct graph *graph;
    reversal_visitor *visit;
    void *context;
    const char *doubt;
    ARRAY_OF(const struct step *) steps;
    bool *is_dropped; /* scratch for one reversal */
    uint64_t *masks;

    /* What an alternative does without: its rival, and all that happens after that. */
    int32_t rival;
    bool *follows_rival;

    /* The step that is to go differently, and the events that it might go before, latest first. */
    int32_t target;
    ARRAY_OF(int32_t) candidates;
    uint64_t later[MOST_CANDIDATES]; /* the candidates that happen after each */
};

static bool any_of(const bool *flags, struct event_span span, int32_t from)
{
    for (size_t each = 0; each < span.count; each++)
        if (span.items[each] >= from && flags[span.items[each]])
            return true;
    return false;
}

static void spread_forward(struct graph *graph, bool *flags, int32_t from)
{
    graph->work_left -= graph->count - from;
    for (int32_t index = from + 1; index < graph->count; index++)
        flags[index] = flags[index] || any_of(flags, graph_causes(graph, index), from) ||
                       any_of(flags, graph_conflicts(graph, index), from);
}

static const struct event *target_of(const struct finder *finder)
{
    return graph_event(finder->graph, finder->target);
}

static bool is_taken(const struct finder *finder)
{
    return finder->target < finder->graph->count;
}

/* Where the target's word was read. */
static int32_t horizon(const struct finder *finder)
{
    return is_taken(finder)            ? finder->target
           : finder->rival == NO_EVENT ? finder->graph->count
                                       : finder->rival;
}

static bool is_gone_with_rival(const struct finder *finder, int32_t index)
{
    return !is_taken(finder) && finder->rival != NO_EVENT && index >= finder->rival &&
           finder->follows_rival[index];
}

static uint64_t apply(const struct event *write, uint64_t word)
{
    const struct footprint *footprint = &write->step.footprint;
    if (footprint->mode == WRITES_BYTES || footprint->action == ATOMIC_SWAP)
        return write->after;
    return footprint->action == ATOMIC_AND   ? word & footprint->operand
           : footprint->action == ATOMIC_OR  ? word | footprint->operand
           : footprint->action == ATOMIC_ADD ? word + write->after - write->before
                                             : word ^ write->after ^ write->before;
}

static bool has_same_word(const struct event *one, const struct event *other)
{
    return one->has_values && one->step.footprint.start == other->step.footprint.start &&
           one->step.footprint.size == other->step.footprint.size;
}

static bool changes_word_of(const struct event *write, const struct event *target)
{
    struct footprint word = target->step.footprint;
    word.mode = word.mode == UPDATES_BYTES ? UPDATES_BYTES : READS_BYTES;
    return footprints_conflict(&write->step.footprint, &word) &&
           write->step.footprint.mode != READS_BYTES;
}

static bool is_among(const int32_t *events, size_t count, int32_t index)
{
    while (count && *events != index)
        events++, count--;
    return count;
}

/* Whether the target's condition holds without these. If that cannot be told, a run will. */
static bool is_met_without(struct finder *finder, const int32_t *dropped, size_t count)
{
    struct graph *graph = finder->graph;
    const struct event *target = target_of(finder);
    uint64_t word = target->before;
    int32_t from = horizon(finder);
    for (size_t each = 0; each < count; each++) {
        const struct event *write = graph_event(graph, dropped[each]);
        if (dropped[each] >= from || !changes_word_of(write, target))
            continue;
        if (!has_same_word(write, target))
            return true;
        from = dropped[each];
        word = write->before;
    }
    const struct vertex *vertex = &graph->vertices[finder->target];
    const int32_t *members = graph->clusters.items[vertex->cluster].members.items;
    int32_t place = vertex->place;
    while (place && members[place - 1] > from)
        place--;
    graph->work_left -= vertex->place - place;
    for (; place < vertex->place; place++) {
        const struct event *write = graph_event(graph, members[place]);
        if (!changes_word_of(write, target) || is_among(dropped, count, members[place]) ||
            is_gone_with_rival(finder, members[place]))
            continue;
        if (!has_same_word(write, target))
            return true;
        word = apply(write, word);
    }
    return word_meets(&target->condition, word, target->step.footprint.size);
}

static bool is_past_its_tries(struct finder *finder, int32_t index)
{
    if (graph_event(finder->graph, index)->tries <= TRIES_EXPLORED + 1)
        return false;
    finder->doubt = "a polling loop changes a variable at each try, and only its first 16 tries "
                    "are explored";
    return true;
}

static void propose(struct finder *finder, const int32_t *dropped, size_t count)
{
    struct graph *graph = finder->graph;
    int32_t own = horizon(finder), first = own;
    for (size_t each = 0; each < count; each++) {
        if (is_past_its_tries(finder, dropped[each]))
            return;
        first = MIN(first, dropped[each]);
    }
    if (first == graph->count || is_past_its_tries(finder, finder->target))
        return;
    memset(finder->is_dropped + first, 0, (size_t)(graph->count - first));
    finder->is_dropped[own] = true;
    for (size_t each = 0; each < count; each++)
        finder->is_dropped[dropped[each]] = true;
    spread_forward(graph, finder->is_dropped, first);

    struct step step = target_of(finder)->step;
    if (target_of(finder)->condition.kind == WRITES_IN_RANGE)
        step.footprint.mode = is_met_without(finder, dropped, count) ? WRITES_BYTES : READS_BYTES;
    finder->steps.count = 0;
    for (int32_t index = first; index < graph->count; index++)
        if (!finder->is_dropped[index] && !graph_event(graph, index)->is_join)
            APPEND(finder->steps, &graph_event(graph, index)->step);
    APPEND(finder->steps, &step);
    finder->visit((struct reversal){(size_t)graph->vertices[first].position, finder->steps.items,
                                    finder->steps.count},
                  finder->context);
}

static void reverse_races(struct finder *finder)
{
    struct graph *graph = finder->graph;
    struct event_span conflicts = graph_conflicts(graph, finder->target);
    past_begin(graph, finder->target);
    for (size_t each = 0; each < conflicts.count; each++) {
        if (!past_includes(graph, conflicts.items[each]))
            propose(finder, &conflicts.items[each], 1);
        past_add(graph, conflicts.items[each]);
    }
}

static bool is_addition(const struct event *event)
{
    return event->step.footprint.mode == UPDATES_BYTES &&
           event->step.footprint.action == ATOMIC_ADD;
}

/* Returns whether there may be more. Of a series of additions it takes all. */
static bool find_candidates(struct finder *finder)
{
    struct graph *graph = finder->graph;
    const struct vertex *vertex = &graph->vertices[finder->target];
    const struct cluster *cluster = &graph->clusters.items[vertex->cluster];
    const struct footprint *own = &target_of(finder)->step.footprint;
    bool are_additions = true;
    finder->candidates.count = 0;
    past_begin(graph, finder->target);
    for (int32_t place = vertex->place, floor = 0; place-- > floor; graph->work_left--) {
        int32_t member = cluster->members.items[place];
        const struct event *event = graph_event(graph, member);
        if (is_gone_with_rival(finder, member))
            continue;
        if (past_includes(graph, member)) {
            floor = cluster->is_uniform ? graph->vertices[member].series : floor;
        } else if (footprints_conflict(own, &event->step.footprint)) {
            are_additions &= is_addition(event);
            if (finder->candidates.count >= MOST_CANDIDATES && !are_additions)
                return true;
            APPEND(finder->candidates, member);
        }
    }
    return finder->candidates.count > MOST_CANDIDATES;
}

/* A counter that is waited for until all have added to it has no other history, and the subsets of
 * the additions are too many to try. */
static bool needs_every_addition(struct finder *finder)
{
    const struct event *target = target_of(finder);
    uint64_t sign = UINT64_C(1) << (8 * target->step.footprint.size - 1), mask = 2 * sign - 1;
    uint64_t rises = 0, falls = 0, word = target->before;
    for (size_t each = 0; each < finder->candidates.count; each++) {
        const struct event *write = graph_event(finder->graph, finder->candidates.items[each]);
        uint64_t amount = (write->after - write->before) & mask;
        if (!is_addition(write) || !has_same_word(write, target) || !amount ||
            finder->candidates.items[each] > horizon(finder))
            return false;
        if (amount & sign)
            falls += -amount & mask;
        else
            rises += amount;
        if ((rises && falls) || rises + falls >= sign)
            return false;
    }
    /* What the word can be without some of them, which must not wrap around. */
    word = target->condition.is_signed ? (word ^ sign) - sign : word;
    uint64_t lowest = rises ? word - rises : word + 1, span = rises + falls;
    uint64_t floor = target->condition.is_signed ? -sign : 0;
    if (lowest - floor > mask || span - 1 > mask - (lowest - floor))
        return false;
    struct value_range range = target->condition.range;
    if (range.is_outside)
        return lowest - range.first < range.count && span <= range.count - (lowest - range.first);
    return lowest - range.first >= range.count && range.first - lowest >= span;
}

static void order_candidates(struct finder *finder, size_t count)
{
    struct graph *graph = finder->graph;
    const int32_t *candidates = finder->candidates.items;
    int32_t first = candidates[count - 1];
    size_t next = count;
    memset(finder->later, 0, sizeof finder->later);
    graph->work_left -= candidates[0] - first;
    for (int32_t index = first; index <= candidates[0]; index++) {
        struct event_span spans[] = {graph_causes(graph, index), graph_conflicts(graph, index)};
        uint64_t earlier = 0;
        for (size_t span = 0; span < COUNT_OF(spans); span++)
            for (size_t each = 0; each < spans[span].count; each++)
                earlier |=
                    spans[span].items[each] >= first ? finder->masks[spans[span].items[each]] : 0;
        if (index == candidates[next - 1]) {
            next--;
            for (size_t other = next + 1; other < count; other++)
                finder->later[other] |= (earlier >> other & 1) << next;
            earlier |= UINT64_C(1) << next;
        }
        finder->masks[index] = earlier;
    }
}

struct dropping {
    int32_t events[MOST_CANDIDATES];
    size_t count, candidates;
    bool has_reached_last;
};

/* Drops one more of the candidates, and goes on until the condition holds. */
static void drop_more(struct finder *finder, struct dropping *dropping, uint64_t dropped,
                      size_t from)
{
    for (size_t each = from; each < dropping->candidates && finder->graph->work_left-- > 0;
         each++) {
        if (finder->later[each] & ~dropped)
            continue;
        dropping->has_reached_last |= each == MOST_CANDIDATES - 1;
        dropping->events[dropping->count++] = finder->candidates.items[each];
        if (is_met_without(finder, dropping->events, dropping->count))
            propose(finder, dropping->events, dropping->count);
        else
            drop_more(finder, dropping, dropped | UINT64_C(1) << each, each + 1);
        dropping->count--;
    }
}

static void move_wait_earlier(struct finder *finder)
{
    bool are_more = find_candidates(finder);
    if (!finder->candidates.count || needs_every_addition(finder))
        return;
    struct dropping dropping = {.candidates = MIN(finder->candidates.count, MOST_CANDIDATES)};
    order_candidates(finder, dropping.candidates);
    drop_more(finder, &dropping, 0, 0);
    if (are_more && dropping.has_reached_last)
        finder->doubt = "a wait can see too many different writes";
}

/* Whether the alternative's causes do without its rival. */
static bool can_replace_rival(struct finder *finder, int32_t rival)
{
    struct graph *graph = finder->graph;
    if (rival != NO_EVENT &&
        graph->vertices[rival].next_barrier <= graph->vertices[finder->target].last_barrier)
        return false;
    if (rival != NO_EVENT && rival != finder->rival) {
        memset(finder->follows_rival + rival, 0, (size_t)(graph->count - rival));
        finder->follows_rival[rival] = true;
        spread_forward(graph, finder->follows_rival, rival);
    }
    finder->rival = rival;
    return rival == NO_EVENT ||
           !any_of(finder->follows_rival, graph_causes(graph, finder->target), rival);
}

static void take_alternative(struct finder *finder)
{
    const struct event *target = target_of(finder);
    if ((target->is_spinning && target->rival == NO_EVENT) ||
        !can_replace_rival(finder, target->rival))
        return;
    if (target->condition.kind != WAITS_FOR_RANGE || is_met_without(finder, NULL, 0))
        propose(finder, NULL, 0);
    else
        move_wait_earlier(finder);
}

const char *reversals_find(struct graph *graph, reversal_visitor *visit, void *context)
{
    size_t count = (size_t)graph->count + 1;
    struct finder finder = {graph,
                            visit,
                            context,
                            .is_dropped = allocate(count, sizeof(bool)),
                            .masks = allocate(count, sizeof(uint64_t)),
                            .rival = NO_EVENT,
                            .follows_rival = allocate(count, sizeof(bool))};
    int32_t total = graph->count + (int32_t)graph->record->untaken_count;
    for (; finder.target < total && graph->work_left > 0; finder.target++) {
        if (!is_taken(&finder))
            take_alternative(&finder);
        else if (!graph->vertices[finder.target].conflict_count)
            continue;
        else if (target_of(&finder)->condition.kind == WAITS_FOR_RANGE)
            move_wait_earlier(&finder);
        else
            reverse_races(&finder);
    }
    free(finder.is_dropped);
    free(finder.masks);
    free(finder.follows_rival);
    free(finder.candidates.items);
    free(finder.steps.items);
    return finder.doubt;
}

static void count_one(struct reversal reversal, void *count)
{
    (void)reversal;
    ++*(size_t *)count;
}

bool reversals_need_early_returns(const struct record *record, int64_t work)
{
    size_t counts[2] = {0};
    for (int is_loose = 0; is_loose < 2; is_loose++) {
        struct graph graph = graph_of(record, work, is_loose);
        reversals_find(&graph, count_one, &counts[is_loose]);
        counts[is_loose] += is_loose && graph.work_left <= 0;
        graph_free(&graph);
    }
    return counts[1] > counts[0];
}
