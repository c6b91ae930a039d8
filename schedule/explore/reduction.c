#include "schedule/explore/reduction.h"

#include "core/system/os.h"
#include "schedule/explore/happens_before.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_TRIALS = 2000, WORK_FOR_CONFLICTS = 10000000 };

typedef ARRAY_OF(struct departure) departure_list;

struct reduction {
    struct slot *slot;
    int status;
    bool was_stuck;
    int trials_left;
    uint64_t deadline;
    double timeout_seconds;
};

static void run_unseen(struct slot *slot)
{
    slot->audience = AUDIENCE_NONE;
    slot->keeps_transcript = false;
    workers_submit(slot);
    workers_finish(slot);
}

static bool has_failed_alike(const struct reduction *reduction)
{
    return reduction->slot->status == reduction->status &&
           reduction->slot->record.facts.was_stuck == reduction->was_stuck;
}

static void set_plan(struct slot *slot, enum order order, const struct departure *departures,
                     size_t count)
{
    slot->plan = (struct plan){order, slot->plan.seed, .departure_count = count,
                               .steps = slot->plan.steps, .departures = slot->plan.departures};
    if (count)
        memmove(slot->plan.departures, departures, count * sizeof *departures);
}

void plan_as_described(struct slot *slot)
{
    set_plan(slot, slot->plan.order, slot->record.departures, slot->record.departure_count);
}

static bool fails_with(struct reduction *reduction, const struct departure *departures,
                       size_t count)
{
    if (reduction->trials_left-- <= 0 || os_nanoseconds() > reduction->deadline ||
        workers_interruption())
        return false;
    set_plan(reduction->slot, ORDER_PLAIN, departures, count);
    reduction->slot->timeout_seconds = reduction->timeout_seconds;
    run_unseen(reduction->slot);
    return has_failed_alike(reduction);
}

static void leave_out_what_can_be(struct reduction *reduction, departure_list *list)
{
    struct departure *trial = allocate(list->count + 1, sizeof *trial);
    for (size_t width = (list->count + 1) / 2; width;) {
        size_t before = list->count;
        for (size_t start = 0; start < list->count;) {
            size_t end = MIN(start + width, list->count), count = list->count - (end - start);
            memcpy(trial, list->items, start * sizeof *trial);
            memcpy(trial + start, list->items + end, (list->count - end) * sizeof *trial);
            if (count && fails_with(reduction, trial, count))
                memcpy(list->items, trial, (list->count = count) * sizeof *trial);
            else
                start = end;
        }
        width = width > 1 ? (width + 1) / 2 : list->count < before;
    }
    free(trial);
}

/* What makes the schedule what it is: the order of conflicts, and the alternatives. */
static departure_list essentials_of(const struct record *record)
{
    departure_list list = {0};
    struct graph graph = graph_of(record, WORK_FOR_CONFLICTS, false);
    for (int32_t index = 0; index < graph.count && list.count < MOST_DEPARTURES; index++) {
        const struct event *event = &record->events[index];
        struct event_span conflicts = graph_conflicts(&graph, index);
        past_begin(&graph, index);
        for (size_t each = 0; each < conflicts.count; each++)
            if (!past_includes(&graph, conflicts.items[each]))
                APPEND(list, (struct departure){
                                 event->step.actor,
                                 .until = record->events[conflicts.items[each]].step.actor});
        if (event->had_choice || event->match > index)
            APPEND(list,
                   (struct departure){event->step.actor, .alternative = event->step.alternative,
                                      .is_pick = true});
    }
    list.count = MIN(list.count, MOST_DEPARTURES);
    graph_free(&graph);
    return list;
}

static departure_list departures_of(const struct record *record)
{
    departure_list list = {0};
    for (size_t index = 0; index < record->departure_count; index++)
        APPEND(list, record->departures[index]);
    return list;
}

/* Returns whether it fails again. */
static bool repeat_against_plain_order(struct reduction *reduction, const struct slot *failed)
{
    struct plan *plan = &reduction->slot->plan, own = *plan;
    *plan = failed->plan;
    plan->steps = memcpy(own.steps, failed->plan.steps, plan->step_count * sizeof *plan->steps);
    plan->departures = own.departures;
    plan->is_described = true;
    plan->described_by = ORDER_PLAIN;
    reduction->slot->timeout_seconds = failed->timeout_seconds;
    uint64_t start = os_nanoseconds();
    run_unseen(reduction->slot);
    /* Another order may never end. */
    reduction->timeout_seconds = 2 + 10 * (double)(os_nanoseconds() - start) / 1e9;
    return has_failed_alike(reduction);
}

bool reduce_failure(struct slot *slot, struct slot *spare, double seconds)
{
    struct reduction reduction = {spare, slot->status, slot->record.facts.was_stuck, MOST_TRIALS,
                                  .deadline = os_nanoseconds() + (uint64_t)(seconds * 1e9)};
    if (!repeat_against_plain_order(&reduction, slot))
        return false;
    /* Loads that nobody sees may depend on more than the schedule, and then the exact order does.
     */
    departure_list lists[] = {{0}, essentials_of(&spare->record), departures_of(&spare->record)};
    size_t found = 0;
    while (found < COUNT_OF(lists) &&
           ((found && !lists[found].count) ||
            !fails_with(&reduction, lists[found].items, lists[found].count)))
        found++;
    if (found < COUNT_OF(lists)) {
        leave_out_what_can_be(&reduction, &lists[found]);
        set_plan(slot, ORDER_PLAIN, lists[found].items, lists[found].count);
    } else {
        plan_as_described(slot);
    }
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        free(lists[index].items);
    return true;
}
