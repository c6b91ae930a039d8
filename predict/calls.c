#include "predict/calls.h"

#include "predict/baton.h"
#include "predict/flights.h"
#include "predict/links.h"
#include "predict/meetings.h"
#include "predict/waiters.h"

#include <sys/param.h>

/* A PE that only starts things must still let them happen now and then. */
enum { MOST_CALLS_AHEAD = 256 };

static THREAD_LOCAL struct {
    double began;
    double receiving; /* what its messages have taken, one after another */
    int ops;
    struct meeting *meeting; /* the collective that it is in, or NULL */
    int rank;
} call;

static THREAD_LOCAL struct {
    double spent, spent_at_last_look; /* in tests since anything else happened */
} polling;

static THREAD_LOCAL int calls_ahead;

static void catch_up(void)
{
    calls_ahead = 0;
    baton_catch_up();
}

static void stop_polling(void)
{
    polling.spent = polling.spent_at_last_look = 0;
}

void call_inquire(void)
{
    struct player *self = this_player;
    double cost = MAX(job_machine.test_time, 1);
    self->time += cost;
    self->pe->waiting += player_is_main(self) && polling.spent > 0 ? cost : 0;
    polling.spent += cost;
    calls_ahead = 0;
    pe_attend(self->pe, self->time);
    baton_count_step(self->time);
    if (polling.spent - polling.spent_at_last_look < polling.spent / POLLING_TOLERANCE)
        return;
    polling.spent_at_last_look = polling.spent;
    catch_up();
}

/* It may have stored into the memory of the others on its node, which rings no bell. */
static void wake_neighbors(const struct player *self)
{
    int first = job_node_of(self->pe->number) * job.options.pes_per_node;
    for (int pe = first; pe < MIN(first + job.options.pes_per_node, job.npes); pe++)
        waiters_wake_on(&job.pes[pe].bell, self->time, self->time);
}

void call_begin(void)
{
    call.began = this_player->time;
    call.receiving = 0;
    call.ops = 0;
    if (this_player->pe->has_pointer)
        wake_neighbors(this_player);
}

void call_end(const struct op *op)
{
    /* A call that did nothing at all, as a quiet with nothing to complete, may be a loop's body. */
    if (op->perform && call.ops == 1 && this_player->time == call.began)
        call_inquire();
    else if (++calls_ahead > MOST_CALLS_AHEAD)
        catch_up();
}

static bool is_completed_by(const struct op *op, bool uses_buffers, const void *key)
{
    const struct op *completion = key;
    if (completion->request)
        return op->request == completion->request && uses_buffers;
    bool is_of_queue =
        completion->queue ? op->queue && op->queue->id == completion->queue->id : !op->is_symmetric;
    if (!is_of_queue || (completion->completion.is_local && !uses_buffers))
        return false;
    for (size_t index = 0; completion->completion.pes && index < completion->completion.count;
         index++)
        if (completion->completion.pes[index] == op->peer)
            return true;
    return !completion->completion.pes;
}

static bool is_of_request(const struct op *op, bool uses_buffers, const void *request)
{
    (void)uses_buffers;
    return op->request == *(const uint64_t *)request;
}

/* A store cannot be kept back, so what a fence puts before one must arrive first. */
static bool must_precede_stores(const struct op *op, bool uses_buffers, const void *pe)
{
    (void)uses_buffers;
    return op->queue && op->queue->orders_stores &&
           distance_between(*(const int *)pe, op->peer) == WITHIN_NODE;
}

static void await_those_before_stores(void)
{
    if (this_player->pe->has_pointer)
        flights_await(must_precede_stores, &this_player->pe->number);
}

static void block(const struct wait *wait)
{
    wait_publish(wait);
    if (call.meeting) {
        baton_block(wait);
        meeting_catch_up(call.meeting, call.rank);
    } else {
        baton_wait(wait);
    }
    wait_publish(NULL);
    calls_ahead = 0;
}

static void take_part(struct op *op, const struct observer *const *rest, op_performer *perform)
{
    struct meeting *meeting = meeting_arrive(op), *outer = call.meeting;
    int outer_rank = call.rank;
    call.meeting = meeting;
    call.rank = op->collective.rank;
    perform(op, rest);
    call.meeting = outer;
    call.rank = outer_rank;
    if (meeting)
        meeting_leave(meeting, op);
}

/* A lock lives on one PE. Each operation goes there, takes its turn, and has an answer back. */
static void use_lock(struct op *op, const struct observer *const *rest, op_performer *perform)
{
    int home = MAX(op->peer, 0);
    flight_visit(home);
    perform(op, rest);
    this_player->time += link_between(home, this_player->pe->number)->latency;
}

static void note_received(const struct op *op)
{
    struct player *self = this_player;
    struct buffer_size size = size_of_buffer(&op->message.buffer);
    call.receiving += link_between(op->peer, self->pe->number)->receive_overhead;
    self->time = MAX(self->time, call.began + call.receiving);
    if (size.blocks > 1)
        self->time += packing_time(size.blocks) * (double)op->bytes / (double)size.bytes;
}

static bool may_be_part_of_poll(const struct op *op)
{
    return op->kind == OP_CALL || op->kind == OP_WATCH || op->kind == OP_PROBE ||
           op->kind == OP_FENCE || op->kind == OP_MEMORY_SYNC ||
           (op->kind == OP_COMPLETE && !op->request);
}

/* The least that it can take: there and back over the network, to a server with no delay. */
static double file_time(size_t bytes)
{
    const struct link *network = &job_machine.links[BETWEEN_NODES];
    return bytes ? 2 * network->latency + link_occupancy(network, bytes) : 0;
}

static void prepare_for(const struct op *op)
{
    struct modelled_pe *pe = this_player->pe;
    switch (op->kind) {
    case OP_WATCH:
    case OP_PROBE:
        if (!op->is_nonblocking)
            stop_polling();
        call_inquire();
        break;
    case OP_FENCE:
        await_those_before_stores();
        break;
    case OP_COMPLETE:
        if (op->queue || !op->request)
            flights_await(is_completed_by, op);
        break;
    case OP_CANCEL:
        flights_await(is_of_request, &op->request);
        catch_up();
        break;
    case OP_RECEIVED:
        note_received(op);
        break;
    case OP_FILE_ACCESS:
        this_player->time += file_time(op->bytes);
        break;
    case OP_POINTER:
        if (op->peer != pe->number && !pe->has_pointer) {
            pe->has_pointer = true;
            await_those_before_stores();
        }
        break;
    case OP_THREAD_CREATE:
        pe->spawned = this_player->time;
        break;
    default:
        break;
    }
}

void call_take(struct op *op, const struct observer *const *rest, op_performer *perform)
{
    call.ops++;
    if (!may_be_part_of_poll(op))
        stop_polling();
    switch (op->kind) {
    case OP_PUT:
    case OP_GET:
    case OP_ATOMIC:
    case OP_SEND:
    case OP_RECEIVE:
        flight_launch(op);
        break;
    case OP_BLOCK:
        block(op->wait);
        break;
    case OP_COLLECTIVE:
        take_part(op, rest, perform);
        break;
    case OP_LOCK:
    case OP_UNLOCK:
        use_lock(op, rest, perform);
        break;
    default:
        prepare_for(op);
        perform(op, rest);
        if (op->kind == OP_WATCH && op->watch.met_count)
            stop_polling();
    }
}
