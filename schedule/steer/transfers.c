#include "schedule/steer/transfers.h"

#include "schedule/pending_op.h"
#include "schedule/runners.h"
#include "schedule/steer/locations.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"
#include "schedule/steer/requests.h"
#include "schedule/steer/turns.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* An operation that no completion has covered yet, whether or not it has arrived. */
struct issued {
    milestone arrival;
    struct transfer *transfer; /* NULL once it has arrived */
    bool obeys_fences, fills_buffer;
    uint64_t start, size; /* of an atomic that keeps its order; else empty */
};

/* From one queue to one peer. */
struct route {
    struct route_key {
        uint64_t queue;
        int64_t peer;
    } key;
    bool is_symmetric, orders_stores;
    bool stores_must_wait;
    milestone fence; /* all that the latest fence puts first */
    size_t fenced, locally_complete;
    ARRAY_OF(struct issued) issued;
    UT_hash_handle hh;
};

struct transfer {
    struct actor actor;
    struct alternative way;
    struct pending_op pending;
    struct route *route;
    size_t place; /* in the route */
    milestone arrival;
};

static struct route **routes; /* by PE */
static milestone_list gathered;

void transfers_open(void)
{
    routes = allocate((size_t)job.npes, sizeof *routes);
}

static struct route *find_route(const struct op *op)
{
    struct route_key key = {op->queue->id, op->peer};
    struct route *route;
    HASH_FIND(hh, routes[this_pe->number], &key, sizeof key, route);
    return route;
}

static struct route *need_route(const struct op *op)
{
    struct route *route = find_route(op);
    if (!route) {
        route = allocate(1, sizeof *route);
        route->key = (struct route_key){op->queue->id, op->peer};
        route->is_symmetric = op->is_symmetric;
        route->orders_stores = op->queue->orders_stores;
        HASH_ADD(hh, routes[this_pe->number], key, sizeof route->key, route);
    }
    return route;
}

uint32_t transfers_fence_before(const struct op *op)
{
    const struct route *route = op->queue ? find_route(op) : NULL;
    return route ? route->fence : REACHED_FROM_THE_START;
}

static struct alternative touching(int pe, struct region span, enum footprint_mode mode)
{
    if (!span.blocks)
        return (struct alternative){0};
    return (struct alternative){
        .footprint = {location_of(pe, span.start), span.block_size, .mode = mode},
        .word = span.block_size <= sizeof(uint64_t) ? span.start : NULL};
}

/* Sums and products of floating-point numbers depend on their order. */
static bool commutes(const struct atomic *atomic)
{
    bool is_integer = atomic->scalar >= SCALAR_INT8 && atomic->scalar <= SCALAR_UINT64;
    return atomic->action != ATOMIC_COMPARE_SWAP &&
           (is_integer || (atomic->action != ATOMIC_ADD && atomic->action != ATOMIC_MULTIPLY));
}

static uint64_t first_word_of(const struct buffer *buffer, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, buffer->region.start, size);
    return word;
}

static struct alternative way_of_atomic(const struct op *op)
{
    const struct atomic *atomic = &op->amo.atomic;
    const struct atomic_arrays *arrays = op->amo.arrays;
    struct region span =
        arrays ? region_span(arrays->target.region) : region_of(atomic->target, 1, op->bytes);
    bool is_update =
        !op->amo.is_fetching && commutes(atomic) && !(arrays && atomic->action == ATOMIC_SWAP);
    struct alternative way = touching(op->peer, span,
                                      atomic->action == ATOMIC_FETCH ? READS_BYTES
                                      : is_update                    ? UPDATES_BYTES
                                                                     : WRITES_BYTES);
    way.footprint.action = (uint8_t)atomic->action;
    way.footprint.scalar = (uint8_t)atomic->scalar;
    way.footprint.operand = atomic->operand;
    if (atomic->action == ATOMIC_COMPARE_SWAP && way.word) {
        uint64_t mask = UINT64_MAX >> (64 - 8 * span.block_size);
        uint64_t expected =
            arrays ? first_word_of(&arrays->expected, span.block_size) : atomic->expected & mask;
        way.condition = (struct condition_on_word){WRITES_IN_RANGE, false, {expected, 1, false}};
    }
    return way;
}

static struct alternative way_of(const struct op *op)
{
    if (op->kind == OP_ATOMIC)
        return way_of_atomic(op);
    struct region span = region_span(op->transfer.remote.region);
    if (span.block_size > sizeof(uint64_t) && !job.options.suppressions)
        return (struct alternative){0};
    return touching(op->peer, span, op->kind == OP_GET ? READS_BYTES : WRITES_BYTES);
}

/* Whether it may leave the word as it was. */
static bool may_be_poll(const struct op *op, const struct alternative *way)
{
    if (way->footprint.mode == READS_BYTES)
        return true;
    return way->word && op->kind == OP_ATOMIC && op->amo.is_fetching &&
           (op->amo.arrays || op->amo.atomic.action != ATOMIC_ADD || !op->amo.atomic.operand);
}

static milestone cause_of(const struct op *op, const struct route *route,
                          const struct alternative *way)
{
    if (!route)
        return REACHED_FROM_THE_START;
    if (route->fence && !(op->kind == OP_GET && op->is_nonblocking))
        APPEND(gathered, route->fence);
    uint64_t start = way->footprint.start, end = start + way->footprint.size;
    bool keeps_order = op->kind == OP_ATOMIC && op->queue->orders_atomics;
    for (size_t index = route->issued.count; keeps_order && index--;) {
        const struct issued *earlier = &route->issued.items[index];
        if (earlier->start >= end || start >= earlier->start + earlier->size)
            continue;
        APPEND(gathered, earlier->arrival);
        if (earlier->start <= start && end <= earlier->start + earlier->size)
            break;
    }
    return milestone_of_all(&gathered);
}

void transfer_read_source(struct transfer *transfer)
{
    if (transfer && pending_op_reads_next(&transfer->pending))
        pending_op_advance(&transfer->pending);
}

static void arrive(struct actor *actor, const struct alternative *taken, int32_t event)
{
    (void)taken;
    struct transfer *transfer = CONTAINER_OF(actor, struct transfer, actor);
    uint64_t before = alternative_word(&transfer->way);
    transfer->pending.op.copy_source = NULL;
    while (!pending_op_advance(&transfer->pending))
        continue;
    uint64_t after = alternative_word(&transfer->way);
    if (event != NO_EVENT)
        run_record->events[event].after = after;
    if (transfer->way.word ? before != after : transfer->pending.op.kind != OP_GET)
        polling_note_effect_of(actor->name);
    milestone_reach(transfer->arrival, event, actor->time);
    transfer->route->issued.items[transfer->place].transfer = NULL;
    if (transfer->pending.op.request)
        request_state(transfer->pending.pe, transfer->pending.op.request)->transfer = NULL;
    free(transfer->pending.copy);
    free(transfer);
}

static milestone issue(const struct op *op, struct alternative way, milestone follows)
{
    struct route *route = need_route(op);
    struct transfer *transfer = allocate(1, sizeof *transfer);
    way.cause = follows ? follows : cause_of(op, route, &way);
    *transfer = (struct transfer){
        .actor = {op->call, VERB_ARRIVES, op->peer, &transfer->way, 1, .perform = arrive},
        .way = way,
        .pending = {.pe = this_pe->number, .is_torn = true, .op = *op, .queue = *op->queue},
        .route = route,
        .place = route->issued.count,
        .arrival = milestone_new()};
    transfer->pending.op.queue = &transfer->pending.queue;
    if (!op->is_nonblocking)
        transfer_read_source(transfer);
    bool fills_buffer = op->kind == OP_GET || (op->kind == OP_ATOMIC && op->amo.is_fetching);
    bool keeps_order = op->kind == OP_ATOMIC && op->queue->orders_atomics;
    APPEND(route->issued,
           (struct issued){transfer->arrival, transfer, op->kind != OP_GET, fills_buffer,
                           way.footprint.start, keeps_order ? way.footprint.size : 0});
    if (op->request)
        *request_state(this_pe->number, op->request) = (struct request_state){
            fills_buffer ? transfer->arrival : REACHED_FROM_THE_START, .transfer = transfer};
    if (may_be_poll(op, &way))
        poll_remember_state(poll_begin(&transfer->actor, way.footprint.start), op->call, false);
    turn_issue(&transfer->actor);
    return transfer->arrival;
}

/* The signal is a put of no data, which follows the data. */
static void issue_with_signal(const struct op *op)
{
    struct op data = *op, signal = *op;
    data.transfer.signal.target = NULL;
    milestone arrival = issue(&data, way_of(&data), 0);
    signal.copy_source = NULL;
    signal.transfer.local.region.blocks = signal.transfer.remote.region.blocks = 0;
    struct op atomic = {OP_ATOMIC, op->peer, .bytes = sizeof(uint64_t),
                        .amo.atomic = op->transfer.signal};
    atomic.amo.atomic.scalar = SCALAR_UINT64;
    issue(&signal, way_of(&atomic), arrival);
}

void transfers_issue(const struct op *op)
{
    if (op->kind == OP_PUT && op->transfer.signal.target)
        issue_with_signal(op);
    else
        issue(op, way_of(op), 0);
    turn_make_room();
}

void transfers_perform(struct op *op, const struct observer *const *rest)
{
    struct alternative way = way_of(op);
    way.cause = cause_of(op, find_route(op), &way);
    struct actor actor = {op->call, VERB_GOES_ON, op->peer, &way, 1, .completes = way.cause};
    struct look *look = may_be_poll(op, &way) ? poll_begin(&actor, way.footprint.start) : NULL;
    bool is_step = (way.cause || way.footprint.mode) && turn_await(&actor, NULL);
    bool misses = is_step && alternative_misses(&way);
    uint64_t before = is_step ? alternative_word(&way) : 0;
    if (is_step && (misses || way.condition.kind != WRITES_IN_RANGE))
        poll_remember_state(look, op->call, misses);
    turn_perform(op, rest);
    if (!is_step)
        return;
    turn_note_result(&way);
    if (way.footprint.mode > READS_BYTES && before != alternative_word(&way))
        polling_note_effect();
}

static void await_gathered(struct call call)
{
    if (gathered.count)
        turn_await_milestone((struct actor){call, .peer = -1, .completes = true},
                             milestone_of_all(&gathered));
}

/* A store cannot be kept back, so what a fence puts before one must arrive first. */
void transfers_precede_stores(struct call call)
{
    for (struct route *route = routes[this_pe->number]; route; route = route->hh.next) {
        if (route->stores_must_wait && pe_can_store_to(this_pe->number, (int)route->key.peer)) {
            route->stores_must_wait = false;
            APPEND(gathered, route->fence);
        }
    }
    await_gathered(call);
}

void transfers_fence(const struct op *op)
{
    for (struct route *route = routes[this_pe->number]; route; route = route->hh.next) {
        if (route->key.queue != op->queue->id)
            continue;
        for (; route->fenced < route->issued.count; route->fenced++)
            if (route->issued.items[route->fenced].obeys_fences)
                APPEND(gathered, route->issued.items[route->fenced].arrival);
        if (gathered.count) {
            route->fence = milestone_of_all(&gathered);
            route->stores_must_wait = route->orders_stores;
        }
    }
    transfers_precede_stores(op->call);
}

static bool is_in_scope(const struct route *route, const struct op *op)
{
    if (op->queue ? route->key.queue != op->queue->id : route->is_symmetric)
        return false;
    for (size_t index = 0; op->completion.pes && index < op->completion.count; index++)
        if (op->completion.pes[index] == route->key.peer)
            return true;
    return !op->completion.pes;
}

void transfers_complete(const struct op *op)
{
    struct route *route, *next, **own = &routes[this_pe->number];
    for (route = *own; route; route = route->hh.next) {
        if (!is_in_scope(route, op))
            continue;
        for (size_t index = op->completion.is_local ? route->locally_complete : 0;
             index < route->issued.count; index++) {
            const struct issued *issued = &route->issued.items[index];
            if (op->completion.is_local && !issued->fills_buffer)
                transfer_read_source(issued->transfer);
            else
                APPEND(gathered, issued->arrival);
        }
        route->locally_complete = route->issued.count;
    }
    await_gathered(op->call);
    if (op->completion.is_local || !runners_are_serialized())
        return;
    HASH_ITER(hh, *own, route, next) {
        if (is_in_scope(route, op)) {
            HASH_DEL(*own, route); // NOLINT(clang-analyzer-unix.Malloc)
            free(route->issued.items);
            free(route);
        }
    }
}
