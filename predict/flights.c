#include "predict/flights.h"

#include "core/findings/blame.h"
#include "core/memory.h"
#include "predict/baton.h"
#include "predict/links.h"
#include "predict/waiters.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* As on a real card, a PE with this many in the air waits. It bounds the memory for their copies.
 */
enum { MOST_FLIGHTS_OF_JOB = 1 << 16, FEWEST_FLIGHTS_PER_PE = 256 };

/* One message through the links: it departs, arrives and lands. */
struct leg {
    struct event event;
    struct route route;
    void (*land)(struct leg *leg, double time);
};

struct flight {
    struct leg leg;
    struct player *issuer;
    double began;
    uint64_t number;    /* in its PE's order of issue */
    size_t reply_bytes; /* that it fetches */
    bool is_performed, uses_buffers;
    bool *released; /* where its caller waits for the end of that use; may be NULL */
    void *copy;     /* of its source */
    struct op *op;  /* the caller's own if that waits for the answer, and otherwise the next */
    struct op kept;
    struct completion_queue queue;
    struct flight *prev, *next;
};

struct carriage {
    struct leg leg;
    struct match match;
    double began;
    struct carriage *prev, *next;
};

static struct outbox {
    struct flight *flights; /* oldest first */
    int count;
    uint64_t next_number;
    struct bell bell;
} * outboxes;

static struct carriage *carriages;
/* A flight ends on another thread than it began on, which is slow for malloc. */
static struct flight *spare_flights;
static _Atomic size_t in_the_air;
static THREAD_LOCAL bool is_performing;
static double event_time, event_began; /* of the flight that is being performed */

void flights_open(void)
{
    outboxes = allocate((size_t)job.npes, sizeof *outboxes);
    in_the_air = 0;
}

void flights_close(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        for (struct flight *flight = outboxes[pe].flights, *next; flight; flight = next) {
            next = flight->next;
            free(flight->copy);
            free(flight);
        }
    free(outboxes);
    for (struct flight *next; spare_flights; spare_flights = next) {
        next = spare_flights->next;
        free(spare_flights);
    }
    for (struct carriage *next; carriages; carriages = next) {
        next = carriages->next;
        free(carriages);
    }
    in_the_air = 0;
}

bool flights_are_in_the_air(void)
{
    return in_the_air;
}

static void land_leg(struct event *event, double time)
{
    struct leg *leg = CONTAINER_OF(event, struct leg, event);
    leg->land(leg, time);
}

static void arrive(struct event *event, double time)
{
    event->happen = land_leg;
    events_post(event, links_arrive(&CONTAINER_OF(event, struct leg, event)->route, time));
}

static void depart(struct event *event, double time)
{
    event->happen = arrive;
    events_post(event, links_depart(&CONTAINER_OF(event, struct leg, event)->route, time));
}

/* The time is when the sender begins with it. */
static void fly(struct leg *leg, struct route route, double time,
                void (*land)(struct leg *leg, double time))
{
    *leg = (struct leg){{depart, NULL}, route, land};
    events_post(&leg->event, time + link_between(route.from, route.to)->send_overhead);
}

/* For what takes no room on the links. */
static void land_at(struct leg *leg, double time, void (*land)(struct leg *leg, double time))
{
    leg->event.happen = land_leg;
    leg->land = land;
    events_post(&leg->event, time);
}

static struct outbox *outbox_of(const struct player *player)
{
    return &outboxes[player->pe->number];
}

static void list_local_buffers(const void *context, struct blame *blame)
{
    const struct flight *flight = context;
    struct op_access accesses[MOST_ACCESSES];
    size_t count = flight->uses_buffers ? op_list_accesses(flight->op, accesses) : 0;
    for (const struct op_access *access = accesses; access < accesses + count; access++) {
        struct region span = region_span(access->buffer.region);
        if (access->place == IN_LOCAL_BUFFER)
            blame_consider(blame,
                           (struct passed_buffer){flight->issuer->pe->number, flight->op->call,
                                                  access->role, span.start, span.block_size});
    }
}

static void perform(struct flight *flight, double time)
{
    struct op *op = flight->op;
    flight->is_performed = true;
    if (!op->perform)
        return;
    event_time = time;
    event_began = flight->began;
    if (op->kind == OP_PUT || (op->kind == OP_ATOMIC && op->amo.atomic.action != ATOMIC_FETCH))
        pe_note_delivery(&modelled_pes[op->peer], time);
    begin_using_buffers(list_local_buffers, flight);
    is_performing = true;
    op->perform(op);
    is_performing = false;
    end_using_buffers();
    waiters_wake(time, flight->began);
}

/* A thread that was stopped in a call has lost its stack. */
static bool is_orphaned(const struct flight *flight)
{
    return flight->uses_buffers && flight->issuer->has_ended;
}

static void release_buffers(struct flight *flight)
{
    if (flight->released && !flight->issuer->has_ended)
        *flight->released = true;
    flight->released = NULL;
    flight->uses_buffers = false;
}

static void retire(struct leg *leg, double time)
{
    struct flight *flight = CONTAINER_OF(leg, struct flight, leg);
    struct outbox *outbox = outbox_of(flight->issuer);
    if (!flight->is_performed && !is_orphaned(flight))
        perform(flight, time);
    release_buffers(flight);
    DL_DELETE(outbox->flights, flight);
    outbox->count--;
    in_the_air--;
    free(flight->copy);
    LL_PREPEND(spare_flights, flight);
    waiters_wake_on(&outbox->bell, time, 0);
}

static void reach_target(struct leg *leg, double time)
{
    struct flight *flight = CONTAINER_OF(leg, struct flight, leg);
    struct route back = {leg->route.to, leg->route.from, flight->reply_bytes, .is_answer = true};
    if (is_orphaned(flight)) {
        retire(leg, time);
        return;
    }
    /* Performing a get completes its request, which a test must not see before the data is back. */
    if (flight->op->kind != OP_GET || !flight->op->request)
        perform(flight, time);
    if (flight->reply_bytes) {
        fly(leg, back, time, retire);
    } else {
        release_buffers(flight);
        waiters_wake_on(&outbox_of(flight->issuer)->bell, time, 0);
        land_at(leg, time + link_between(back.from, back.to)->latency, retire);
    }
}

struct flight_wait {
    struct wait wait;
    const struct outbox *outbox;
    bool (*includes)(const struct flight *flight, const struct flight_wait *wait);
    flight_test *test;
    const void *key;
    uint64_t number;
};

static bool has_none_left(const struct wait *wait)
{
    const struct flight_wait *awaited = CONTAINER_OF(wait, struct flight_wait, wait);
    for (const struct flight *flight = awaited->outbox->flights;
         flight && flight->number <= awaited->number; flight = flight->next)
        if (awaited->includes(flight, awaited))
            return false;
    return true;
}

/* What other threads issue meanwhile does not count. */
static void await(struct flight_wait awaited)
{
    struct outbox *outbox = outbox_of(this_player);
    if (!outbox->flights)
        return;
    awaited.wait = (struct wait){.is_over = has_none_left, .bell = &outbox->bell};
    awaited.outbox = outbox;
    awaited.number = outbox->next_number - 1;
    baton_wait(&awaited.wait);
}

static bool passes_test(const struct flight *flight, const struct flight_wait *wait)
{
    return !is_orphaned(flight) && wait->test(flight->op, flight->uses_buffers, wait->key);
}

static bool uses_buffers_of(const struct flight *flight, const struct flight_wait *wait)
{
    return flight->issuer == wait->key && flight->uses_buffers;
}

struct release_wait {
    struct wait wait;
    bool is_released;
};

static bool is_released(const struct wait *wait)
{
    return CONTAINER_OF(wait, struct release_wait, wait)->is_released;
}

static void await_release(struct flight *flight)
{
    struct release_wait awaited = {{.is_over = is_released, .bell = &outbox_of(this_player)->bell},
                                   false};
    flight->released = &awaited.is_released;
    baton_wait(&awaited.wait);
}

void flights_await(flight_test *test, const void *key)
{
    await((struct flight_wait){.includes = passes_test, .test = test, .key = key});
}

void flights_await_own_buffers(void)
{
    await((struct flight_wait){.includes = uses_buffers_of, .key = this_player});
}

static bool has_room(const struct wait *wait)
{
    return CONTAINER_OF(wait->bell, struct outbox, bell)->count <
           MAX(FEWEST_FLIGHTS_PER_PE, MOST_FLIGHTS_OF_JOB / job.npes);
}

static struct flight *add_flight(struct op *op, bool caller_waits)
{
    struct outbox *outbox = outbox_of(this_player);
    struct wait room = {.is_over = has_room, .bell = &outbox->bell};
    if (!has_room(&room))
        baton_wait(&room);
    struct flight *flight = spare_flights;
    if (flight)
        spare_flights = flight->next;
    else
        flight = reallocate(NULL, 1, sizeof *flight);
    *flight = (struct flight){.issuer = this_player,
                              .began = this_player->time,
                              .number = outbox->next_number++,
                              .uses_buffers = true,
                              .op = caller_waits ? op : &flight->kept,
                              .kept = *op};
    if (op->queue) {
        flight->queue = *op->queue;
        flight->kept.queue = &flight->queue;
    }
    DL_APPEND(outbox->flights, flight);
    outbox->count++;
    in_the_air++;
    return flight;
}

static void count_region(struct region region, void *context)
{
    struct buffer_size *size = context;
    size->bytes += region.block_size * region.blocks;
    size->blocks += region.stride == (ptrdiff_t)region.block_size ? 1 : region.blocks;
}

struct buffer_size size_of_buffer(const struct buffer *buffer)
{
    struct buffer_size size = {0};
    buffer_walk(buffer, count_region, &size);
    return size;
}

static size_t count_blocks(const struct op *op)
{
    if (op->kind == OP_SEND)
        return size_of_buffer(&op->message.buffer).blocks;
    if (op->kind == OP_ATOMIC)
        return op->amo.arrays ? size_of_buffer(&op->amo.arrays->target).blocks : 1;
    size_t local = size_of_buffer(&op->transfer.local).blocks;
    size_t remote = size_of_buffer(&op->transfer.remote).blocks;
    return MAX(local, remote);
}

static void copy_source(struct flight *flight)
{
    begin_using_buffers(list_local_buffers, flight);
    flight->copy = flight->op->copy_source(flight->op);
    end_using_buffers();
    flight->uses_buffers = false;
}

/* A large message sends only its envelope, and its data once it has met its receive. */
static void launch_send(struct op *op, struct route route, const struct link *link)
{
    struct flight *flight = add_flight(op, false);
    if (op->copy_source)
        copy_source(flight);
    route.bytes = op->copy_source || op->bytes <= link->eager_limit ? op->bytes : 0;
    route.service = link->receive_overhead;
    fly(&flight->leg, route, this_player->time, retire);
    this_player->time += link->send_overhead;
}

static void launch_access(struct op *op, struct route route, const struct link *link)
{
    bool fetches = op->kind == OP_GET || (op->kind == OP_ATOMIC && op->amo.is_fetching);
    bool is_word = op->kind == OP_ATOMIC && !op->amo.arrays;
    struct flight *flight = add_flight(op, !op_can_be_deferred(op));
    if (op->copy_source && op->bytes <= link->eager_limit)
        copy_source(flight);
    else if (!fetches && (is_word || !op->bytes) && !op->request)
        flight->uses_buffers = false;
    flight->reply_bytes = fetches ? MAX(op->bytes, 1) : 0;
    route.bytes = op->kind == OP_GET ? 0 : op->bytes;
    route.service = op->kind == OP_ATOMIC ? link->atomic_time : 0;
    fly(&flight->leg, route, this_player->time, reach_target);
    this_player->time += link->send_overhead;
    if (!op->is_nonblocking && flight->uses_buffers)
        await_release(flight);
}

/* It is a copy by the PE itself, which its own loads and stores may follow at once. */
static void access_own_memory(struct op *op, const struct link *link)
{
    this_player->time += link->send_overhead + link_occupancy(link, op->bytes);
    baton_catch_up();
    op->perform(op);
    waiters_wake(this_player->time, this_player->time);
}

void flight_launch(struct op *op)
{
    if (op->kind == OP_RECEIVE) {
        land_at(&add_flight(op, false)->leg, this_player->time, retire);
        return;
    }
    struct route route = {.from = this_player->pe->number, .to = op->peer};
    const struct link *link = link_between(route.from, route.to);
    this_player->time += packing_time(count_blocks(op));
    if (op->kind == OP_SEND)
        launch_send(op, route, link);
    else if (route.from == route.to)
        access_own_memory(op, link);
    else
        launch_access(op, route, link);
}

void flight_visit(int peer)
{
    int own = this_player->pe->number;
    struct route route = {own, peer, .service = link_between(own, peer)->atomic_time};
    struct flight *flight = add_flight(&(struct op){.kind = OP_LOCK, .peer = peer}, false);
    fly(&flight->leg, route, this_player->time, retire);
    await_release(flight);
}

static void release_sender(struct leg *leg, double time)
{
    struct carriage *carriage = CONTAINER_OF(leg, struct carriage, leg);
    DL_DELETE(carriages, carriage);
    carriage->match.release(carriage->match.send);
    waiters_wake(time, carriage->began);
    free(carriage);
}

static void deliver_data(struct leg *leg, double time)
{
    const struct match *match = &CONTAINER_OF(leg, struct carriage, leg)->match;
    match->deliver(match->send, match->receive);
    release_sender(leg, time);
}

static void send_data(struct leg *leg, double time)
{
    const struct match *match = &CONTAINER_OF(leg, struct carriage, leg)->match;
    fly(leg, (struct route){match->sender, match->receiver, .bytes = match->bytes}, time,
        deliver_data);
}

static void ask_for_data(struct event *event, double time)
{
    struct carriage *carriage = CONTAINER_OF(event, struct carriage, leg.event);
    const struct match *match = &carriage->match;
    land_at(&carriage->leg, time + link_between(match->receiver, match->sender)->latency,
            send_data);
}

bool flight_carry(const struct match *match)
{
    if (!is_performing)
        return false;
    const struct link *link = link_between(match->sender, match->receiver);
    struct carriage *carriage = allocate(1, sizeof *carriage);
    carriage->leg.event.happen = ask_for_data;
    carriage->match = *match;
    carriage->began = event_began;
    DL_APPEND(carriages, carriage);
    if (match->bytes <= link->eager_limit) {
        match->deliver(match->send, match->receive);
        land_at(&carriage->leg, event_time + link->latency, release_sender);
    } else if (link->overlaps) {
        ask_for_data(&carriage->leg.event, event_time);
    } else {
        pe_post_when_attending(&modelled_pes[match->receiver], &carriage->leg.event, event_time);
    }
    return true;
}
