#include "schedule/steer/waits.h"

#include "core/collectives/group.h"
#include "schedule/runners.h"
#include "schedule/steer/locations.h"
#include "schedule/steer/messages.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"
#include "schedule/steer/requests.h"
#include "schedule/steer/transfers.h"
#include "schedule/steer/turns.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

typedef ARRAY_OF(struct alternative) alternative_list;

static bool has_watched_memory, has_tested_lock;

static struct alternative way_to_variable(const struct awaited *awaited, size_t index)
{
    size_t size = scalar_size(awaited->scalar);
    return (struct alternative){
        (int32_t)index,
        .footprint = {location_of(this_pe->number, awaited->variable), size, .mode = READS_BYTES},
        .condition = {WAITS_FOR_RANGE, awaited->scalar <= SCALAR_INT64, awaited->range},
        .word = awaited->variable};
}

static const struct alternative *take_one_of(const struct selection *selection,
                                             struct alternative *ways, size_t count, uintptr_t key)
{
    struct actor actor = {selection->wait->call, VERB_SELECTS, -1, ways, count, .tries = 0};
    struct look *look = selection->is_test ? poll_begin(&actor, key) : NULL;
    const struct alternative *taken = turn_await(&actor, selection->wait);
    if (taken && (alternative_misses(taken) || actor.tries > 1))
        poll_remember_state(look, actor.call, true);
    return taken;
}

/* A test of several says no only if it finds each unmet in turn. Had it found one met further on,
 * the run is one that another covers, in which it took that one at once. */
static size_t test_the_rest(const struct selection *selection, struct alternative *ways,
                            size_t count)
{
    for (struct alternative *way = ways; way < ways + count; way++) {
        way->condition.kind = MISSES_OUTSIDE_RANGE;
        if (!take_one_of(selection, way, 1, 0))
            return SELECTION_LEFT_OPEN;
        if (!alternative_misses(way)) {
            turn_await_milestone(
                (struct actor){selection->wait->call, .peer = -1, .is_spinning = true}, 0);
            return (size_t)way->id;
        }
    }
    return SELECTION_MISSED;
}

static size_t select_variable(const struct selection *selection, alternative_list *ways)
{
    size_t count = ways->count;
    has_watched_memory = true;
    if (selection->is_test && count == 1) {
        ways->items->condition.kind = MISSES_OUTSIDE_RANGE;
    } else if (selection->is_test) {
        struct alternative unmet = ways->items[0];
        unmet.id = ALTERNATIVE_MISS;
        unmet.condition.range.is_outside ^= true;
        APPEND(*ways, unmet);
    }
    const struct alternative *taken =
        take_one_of(selection, ways->items, ways->count, ways->items->footprint.start);
    if (!taken)
        return SELECTION_LEFT_OPEN;
    if (!alternative_misses(taken))
        return (size_t)taken->id;
    return test_the_rest(selection, ways->items + 1, count - 1);
}

static struct alternative way_to_op(const struct awaited *awaited, size_t index, bool *is_certain)
{
    const struct request_state *state = request_state(this_pe->number, awaited->request);
    struct alternative way = {.id = (int32_t)index};
    *is_certain = state ? state->is_certain : awaited->is_complete;
    if (!state && !awaited->is_complete)
        way.cause = milestone_new();
    else if (!*is_certain && state->may_be_buffered)
        way.match = state->done;
    else if (!*is_certain)
        way = (struct alternative){way.id, state->done, .may_be_early = state->may_be_early,
                                   .early_cause = state->early};
    return way;
}

static void merge_into_one(alternative_list *ways, size_t id)
{
    milestone_list causes = {0}, early_causes = {0}, matches = {0};
    bool may_be_early = false;
    for (const struct alternative *way = ways->items; way < ways->items + ways->count; way++) {
        if (way->cause)
            APPEND(causes, way->cause);
        if (way->match)
            APPEND(matches, way->match);
        APPEND(early_causes, way->may_be_early ? way->early_cause : way->cause);
        may_be_early |= way->may_be_early;
    }
    ways->items[0] = (struct alternative){
        (int32_t)id, milestone_of_all(&causes), milestone_of_all(&matches), may_be_early,
        .early_cause = may_be_early ? milestone_of_all(&early_causes) : 0};
    ways->count = 1;
    free(causes.items);
    free(early_causes.items);
    free(matches.items);
}

static struct awaited part_of(const struct awaited *awaited, size_t index)
{
    struct awaited part = {0};
    awaited->describe_part(awaited->whole, index, &part);
    return part;
}

static struct alternative way_to_request(const struct awaited *awaited, size_t index,
                                         bool *is_certain)
{
    if (!awaited->parts)
        return way_to_op(awaited, index, is_certain);
    alternative_list ways = {0};
    *is_certain = true;
    for (size_t number = 0; number < awaited->parts; number++) {
        struct awaited part = part_of(awaited, number);
        bool is_part_certain;
        APPEND(ways, way_to_op(&part, index, &is_part_certain));
        *is_certain &= is_part_certain;
    }
    merge_into_one(&ways, index);
    struct alternative way = ways.items[0];
    free(ways.items);
    return way;
}

static void note_op_complete(uint64_t request)
{
    struct request_state *state = request_state(this_pe->number, request);
    if (!state)
        return;
    if (!state->is_certain && !state->transfer && (state->receive || state->message))
        polling_note_effect();
    state->is_certain = true;
    transfer_read_source(state->transfer);
    if (state->receive)
        receive_note_seen(state->receive);
}

static void note_complete(const struct selection *selection, size_t index)
{
    struct awaited awaited = {0};
    if (!selection->describe(selection, index, &awaited))
        return;
    note_op_complete(awaited.request);
    for (size_t number = 0; number < awaited.parts; number++)
        note_op_complete(part_of(&awaited, number).request);
}

/* Nothing tells when a request becomes complete, so a test may say no until the program knows. */
static size_t select_request(const struct selection *selection, alternative_list *ways,
                             size_t certain)
{
    bool is_certain = selection->needs_all ? certain == ways->count : certain > 0;
    if (selection->needs_all)
        merge_into_one(ways, selection->first);
    if (selection->is_test && !is_certain)
        APPEND(*ways, (struct alternative){.id = ALTERNATIVE_MISS});
    const struct alternative *taken =
        is_certain && ways->count == 1
            ? ways->items
            : take_one_of(selection, ways->items, ways->count, (uintptr_t)selection->first);
    if (!taken || taken->id == ALTERNATIVE_MISS)
        return taken ? SELECTION_MISSED : SELECTION_LEFT_OPEN;
    size_t first = (size_t)taken->id;
    for (size_t index = first; index < (selection->needs_all ? selection->end : first + 1); index++)
        note_complete(selection, index);
    return first;
}

size_t waits_select(const struct selection *selection)
{
    alternative_list ways = {0};
    size_t certain = 0;
    for (size_t index = selection->first; index < selection->end; index++) {
        struct awaited awaited = {0};
        bool is_certain = false;
        if (selection->describe(selection, index, &awaited))
            APPEND(ways, awaited.variable ? way_to_variable(&awaited, index)
                                          : way_to_request(&awaited, index, &is_certain));
        certain += is_certain;
    }
    size_t chosen = !ways.count        ? SELECTION_LEFT_OPEN
                    : ways.items->word ? select_variable(selection, &ways)
                                       : select_request(selection, &ways, certain);
    free(ways.items);
    return chosen;
}

/* A lock is a word that counts those who share it. */
#define HELD_EXCLUSIVELY (UINT64_C(1) << 40)

static struct lock {
    uint64_t location, word;
    UT_hash_handle hh;
} * locks;

static struct lock *lock_of(const struct op *op, int rank)
{
    int pe = op->peer >= 0 ? op->peer : op->is_symmetric ? 0 : op->lock.members->pes[rank];
    uint64_t location =
        op->is_symmetric ? location_of(pe, op->lock.word) : location_of_lock(pe, op->lock.set_name);
    struct lock *lock;
    HASH_FIND(hh, locks, &location, sizeof location, lock);
    if (!lock) {
        lock = allocate(1, sizeof *lock);
        lock->location = location;
        HASH_ADD(hh, locks, location, sizeof location, lock);
    }
    return lock;
}

static int count_locks(const struct op *op)
{
    return op->lock.word ? 1 : op->lock.members->size;
}

static struct alternative way_to_lock(const struct op *op, struct lock *lock)
{
    struct alternative way = {
        .footprint = {lock->location, sizeof lock->word,
                      .mode = op->lock.is_shared ? UPDATES_BYTES : WRITES_BYTES, ATOMIC_ADD},
        .word = &lock->word};
    struct value_range free_enough = {0, 1, false};
    if (op->lock.is_shared)
        free_enough = (struct value_range){HELD_EXCLUSIVELY / 2, HELD_EXCLUSIVELY, true};
    if (op->kind == OP_LOCK)
        way.condition = (struct condition_on_word){
            op->is_nonblocking ? WRITES_IN_RANGE : WAITS_FOR_RANGE, false, free_enough};
    return way;
}

/* Returns false if it has not changed the lock. */
static bool change_lock(const struct op *op, struct lock *lock)
{
    struct alternative way = way_to_lock(op, lock);
    struct actor actor = {op->call, VERB_GOES_ON, -1, &way, 1, .tries = 0};
    struct look *look = op->kind == OP_LOCK ? poll_begin(&actor, lock->location) : NULL;
    if (!turn_await(&actor, NULL))
        return false;
    bool misses = alternative_misses(&way);
    poll_remember_state(look, op->call, misses);
    if (!misses && op->lock.is_shared)
        lock->word += op->kind == OP_LOCK ? 1 : UINT64_MAX;
    else if (!misses)
        lock->word = op->kind == OP_LOCK ? HELD_EXCLUSIVELY : 0;
    turn_note_result(&way);
    return !misses;
}

void waits_lock(struct op *op, const struct observer *const *rest)
{
    bool is_taken = true;
    has_tested_lock |= op->is_nonblocking;
    for (int rank = 0; is_taken && rank < count_locks(op); rank++)
        is_taken = change_lock(op, lock_of(op, rank));
    if (is_taken)
        polling_note_lock(1);
    turn_perform(op, rest);
}

void waits_unlock(struct op *op, const struct observer *const *rest)
{
    /* Others may take one of a set before the last is released, so the library's go first. */
    if (count_locks(op) > 1)
        turn_perform(op, rest);
    for (int rank = 0; rank < count_locks(op); rank++)
        change_lock(op, lock_of(op, rank));
    polling_note_lock(-1);
    if (count_locks(op) == 1)
        turn_perform(op, rest);
}

/* A collective call that some members have yet to make. */
static struct meeting {
    uint64_t group;
    int missing;
    milestone first_arrival, all; /* the others' follow the first in sequence */
    struct meeting *prev, *next;
} * meetings;

static struct meeting *meeting_for(const struct op *op)
{
    const struct group *group = op->collective.group;
    struct meeting *meeting;
    DL_FOREACH(meetings, meeting)
        if (meeting->group == group->id &&
            !milestone_is_reached(meeting->first_arrival + (milestone)op->collective.rank))
            return meeting;
    milestone_list arrivals = {0};
    milestone first = milestone_new();
    for (int rank = 0; rank < group->size; rank++)
        APPEND(arrivals, rank ? milestone_new() : first);
    meeting = allocate(1, sizeof *meeting);
    *meeting = (struct meeting){group->id, group->size, .first_arrival = first,
                                .all = milestone_of_all(&arrivals)};
    free(arrivals.items);
    DL_APPEND(meetings, meeting);
    return meeting;
}

/* The members whose data it needs, unless they are its neighbors. */
static struct side senders_to(const struct op *op)
{
    const struct group *group = op->collective.group;
    int rank = op->collective.rank, root = op->collective.root;
    enum flow flow = op->collective.has_empty_block ? FLOW_NONE : op->collective.flow;
    if (flow == FLOW_ALL_TO_ALL || (flow == FLOW_ALL_TO_ROOT && rank == root))
        return group_peers_of(group, rank);
    if (flow == FLOW_ROOT_TO_ALL && root >= 0 && root < group->size)
        return (struct side){root, 1};
    return (struct side){0, flow == FLOW_LOWER_TO_HIGHER ? rank : 0};
}

/* The engine has every member wait for all, but the standards promise less. */
static struct alternative way_to_leave(const struct op *op, const struct meeting *meeting)
{
    struct side senders = senders_to(op);
    bool has_neighbors = senders.size && op->collective.pattern == PATTERN_NEIGHBORS;
    if (senders.size == op->collective.group->size && !has_neighbors)
        return (struct alternative){.cause = meeting->all};
    milestone_list needed = {0};
    for (int index = 0; index < (has_neighbors ? op->collective.source_count : senders.size);
         index++) {
        int rank = has_neighbors ? op->collective.sources[index] : senders.first + index;
        if (rank >= 0)
            APPEND(needed, meeting->first_arrival + (milestone)rank);
    }
    struct alternative way = {
        .cause = meeting->all, .may_be_early = true, .early_cause = milestone_of_all(&needed)};
    free(needed.items);
    return way;
}

void waits_join_collective(struct op *op, const struct observer *const *rest)
{
    struct meeting *meeting = meeting_for(op);
    struct alternative way = way_to_leave(op, meeting);
    if (op->collective.group->size == job.npes && !op->is_nonblocking)
        milestone_mark_barrier(meeting->all, way.may_be_early);
    actors_reach(meeting->first_arrival + (milestone)op->collective.rank);
    if (!--meeting->missing) {
        DL_DELETE(meetings, meeting);
        free(meeting);
    }
    polling_note_effect();
    if (op->request)
        *request_state(this_pe->number, op->request) =
            (struct request_state){way.cause, way.early_cause, .may_be_early = way.may_be_early};
    turn_perform(op, rest);
    if (op->is_nonblocking)
        return;
    if (!milestone_is_reached(way.cause)) /* it has returned with an error */
        way = (struct alternative){0};
    turn_await(&(struct actor){op->call, VERB_GOES_ON, -1, &way, 1, .tries = 0}, NULL);
}

static void pause_in_loop(struct call call, enum verb verb, struct alternative way)
{
    struct actor actor = {call, verb, -1, &way, 1, .tries = 0};
    struct look *look = poll_begin(&actor, verb);
    if (turn_await(&actor, NULL))
        poll_remember_state(look, call, false);
}

void waits_yield(struct call call)
{
    pause_in_loop(call, VERB_YIELDS, (struct alternative){0});
}

void waits_look_at_memory(struct call call, bool is_announced)
{
    has_watched_memory = true;
    if (is_announced)
        pause_in_loop(call, VERB_GOES_ON,
                      (struct alternative){.footprint = reading_all_of(this_pe->number)});
    else
        waits_yield(call);
}

void waits_record_doubts(void)
{
    if (has_watched_memory && pes_share_memory())
        record_doubt("PEs can store into each other's memory while they watch it, and the order "
                     "of stores is not explored");
    if (has_tested_lock && polling_has_spun_through_lock())
        record_doubt("a PE tests a lock that another takes and releases in a polling loop");
    if (job.options.suppressions && run_record->facts.has_rebuilt)
        record_doubt("races may be suppressed, and the order of loads and stores is not explored");
}
