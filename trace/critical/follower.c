#include "trace/critical/follower.h"

#include "core/hash.h"
#include "trace/critical/attendance.h"

#include <stdlib.h>
#include <sys/param.h>

/* Under a model, a write of this size may be a flag on its way to a wait that has not begun. */
enum { LARGEST_FLAG = 8 };

static struct path *path_to_now(struct lane *lane)
{
    struct path_head *head = &lane->follower.head;
    path_extend(head, &path_step_at(head, lane->call.tally->site_number)->calling, clock_now());
    return path_so_far(head);
}

static uint64_t travel_time(int from_pe, int to_pe, size_t bytes)
{
    return model_is_on() ? model_price(from_pe, to_pe, bytes, 1).one_way : 0;
}

/* The call goes on at the later of two times, in the cured programs too. */
static void join_savings(struct follower *follower, uint64_t arrival, struct savings theirs)
{
    struct savings *own = &follower->head.savings;
    uint64_t ready = follower->waits_from, later = MAX(ready, arrival);
    for (size_t cure = MAX(own->count, theirs.count); cure-- > 1;)
        *savings_at(own, cure) = MIN(saving_of(*own, cure) + (later - ready),
                                     saving_of(theirs, cure) + (later - arrival));
}

/* The call needed something that left at the end of the path. */
static void hear(struct lane *lane, struct path *path, uint64_t arrival, struct savings savings)
{
    struct follower *follower = &lane->follower;
    struct path_head *head = &follower->head;
    if (path->lane == lane->number)
        return;
    join_savings(follower, arrival, savings);
    if (arrival <= follower->waits_from)
        return;
    follower->waits_from = arrival;
    path_follow(head, path);
    lane->call.cause_lane = path->lane;
    lane->call.cause_time = path->time;
    if (follower->is_polling) {
        struct path_step *step = path_step_at(head, lane->call.tally->site_number);
        path_extend(head, &step->calling, lane->call.tally->poll.last_end);
        path_compute(head, step, lane->call.start);
    }
}

static struct board_span span_of(int pe, struct region region)
{
    region = region.blocks > 1 ? region_span(region) : region;
    return (struct board_span){pe, (uintptr_t)region.start,
                               (uintptr_t)region.start + region.block_size};
}

static void post(struct lane *lane, struct board_span span, uint64_t delay)
{
    struct path *path = path_to_now(lane);
    boards_post(span, lane->call.tally->site_number, (struct posting){path, path->time + delay});
}

static void hear_from_board(struct lane *lane, struct board_span span)
{
    struct posting posting = boards_latest(span, lane->number, clock_now());
    if (posting.path)
        hear(lane, posting.path, posting.arrival, posting.path->savings);
    path_release(posting.path);
}

static ALWAYS_INLINE void note_write(struct lane *lane, const struct op *op, struct region region)
{
    struct board_span span = span_of(op->peer, region);
    lane->follower.epoch++;
    if (UNLIKELY(boards_are_watched(span) || (model_is_on() && region.block_size <= LARGEST_FLAG)))
        post(lane, span, travel_time(lane->pe, op->peer, op->bytes));
}

/* A read is a poll only if it is of the same bytes as its site's last. */
static ALWAYS_INLINE void note_read(struct lane *lane, const struct op *op, struct region region)
{
    struct follower *follower = &lane->follower;
    struct poll *poll = &lane->call.tally->poll;
    if (poll->address != region.start || op->bytes > SMALL_TRANSFER_BYTES) {
        poll->address = region.start;
        follower->is_polling = false;
        follower->waits_from = MAX(follower->waits_from, lane->call.start);
    } else if (follower->is_polling) {
        follower->polled = span_of(op->peer, region);
        follower->polled_since = follower->waits_from;
    }
}

static ALWAYS_INLINE void watch_polled(struct lane *lane)
{
    if (UNLIKELY(lane->follower.polled.end))
        boards_watch(lane->follower.polled);
}

/* Others may be changing it. */
static uint64_t peek(const char *address, size_t size)
{
    uint64_t value = 0;
    for (size_t byte = 0; byte < MIN(size, sizeof value); byte++)
        value |= (uint64_t)__atomic_load_n((const uint8_t *)address + byte, __ATOMIC_RELAXED)
                 << 8 * byte;
    return value;
}

/* As far as can be told beforehand. A loop that spins on a lock of its own changes nothing. */
static bool will_change(const struct op *op)
{
    const struct atomic *atomic = &op->amo.atomic;
    const struct atomic_arrays *arrays = op->amo.arrays;
    if (atomic->action == ATOMIC_FETCH || !op->bytes)
        return false;
    if (!op->amo.is_fetching || op->bytes > sizeof(uint64_t))
        return true;
    uint64_t operand = arrays ? peek(arrays->operands.region.start, op->bytes) : atomic->operand;
    switch (atomic->action) {
    case ATOMIC_COMPARE_SWAP:
        return peek(atomic->target, op->bytes) ==
               (arrays ? peek(arrays->expected.region.start, op->bytes) : atomic->expected);
    case ATOMIC_SWAP:
        return peek(atomic->target, op->bytes) != operand;
    case ATOMIC_ADD:
    case ATOMIC_OR:
        return operand != 0;
    default:
        return true;
    }
}

static void note_atomic(struct lane *lane, const struct op *op)
{
    struct region target = region_of(op->amo.atomic.target, op->bytes, 1);
    if (op->amo.is_fetching)
        note_read(lane, op, target);
    if (will_change(op)) {
        lane->follower.has_got_something = true;
        note_write(lane, op, target);
    } else {
        watch_polled(lane);
    }
}

/* A lock, or a set of them, has a place for each of the two modes in which it is let go. */
static struct board_span lock_span(const char *word, bool of_exclusive, bool of_shared)
{
    uintptr_t address = (uintptr_t)word;
    return (struct board_span){(int)(hash_serial(0, address) % (uint64_t)job.npes),
                               address + !of_exclusive, address + 1 + of_shared};
}

static void note_unlock(struct lane *lane, const struct op *op)
{
    bool is_shared = op->lock.is_shared;
    uint64_t delay = travel_time(lane->pe, MAX(op->peer, 0), 0);
    if (op->lock.word)
        post(lane, lock_span(op->lock.word, !is_shared, is_shared), delay);
    if (op->lock.set && !(op->lock.word && is_shared))
        post(lane, lock_span(op->lock.set, !is_shared, is_shared), delay);
}

static void note_lock(struct lane *lane, const struct op *op)
{
    bool is_exclusive = !op->lock.is_shared;
    lane->follower.has_got_something = true;
    /* In a cured program the holders may come in another order, so only a wait counts. */
    if (!lane->has_waited && !lane->follower.is_polling)
        return;
    if (op->lock.word)
        hear_from_board(lane, lock_span(op->lock.word, true, is_exclusive));
    if (op->lock.set && (is_exclusive || !op->lock.word))
        hear_from_board(lane, lock_span(op->lock.set, !is_exclusive, is_exclusive));
}

static void note_met(struct lane *lane, const struct op *op)
{
    struct region variables = op->watch.variables;
    if (op->watch.met && op->watch.met_count == 1)
        variables = region_of(variables.start + op->watch.met[0] * variables.element_size,
                              variables.element_size, 1);
    lane->follower.has_got_something = true;
    hear_from_board(lane, span_of(lane->pe, variables));
}

static uint32_t cure_of(struct tally *tally)
{
    if (!tally->cure)
        tally->cure = sites_cure(tally->site_number);
    return tally->cure;
}

static void note_send(struct lane *lane, const struct op *op)
{
    struct path *path = path_to_now(lane);
    if (model_is_on() && lane->is_in_run && lane->call.tally->run.length >= SHORTEST_RUN)
        path->merging_cure = cure_of(lane->call.tally);
    op->message.piggyback->passenger = &path->passenger;
    lane->follower.epoch++;
}

/* If the messages came as one, the work on the earlier ones could not begin before this one came.
 */
static void note_merging(struct follower *follower, const struct path *message, uint64_t arrival)
{
    if (!message->merging_cure) {
        follower->computing_at_message = follower->phase.computing;
        return;
    }
    uint64_t put_off = ticks_between(follower->computing_at_message, follower->phase.computing);
    uint64_t sooner = saving_of(message->savings, message->merging_cure) +
                      ticks_between(arrival, follower->waits_from);
    uint64_t *saving = savings_at(&follower->head.savings, message->merging_cure);
    *saving = MIN(*saving, ticks_between(put_off, sooner));
    follower->merging_cure = message->merging_cure;
}

static void note_match(struct lane *lane, const struct op *op)
{
    struct follower *follower = &lane->follower;
    struct path *path = path_carried_by(op);
    follower->has_got_something = true;
    if (!path || (op->kind == OP_SENT && !lane->has_waited && !follower->is_polling))
        return;
    /* A large message does not leave before its receive is posted. */
    size_t bytes = op->kind == OP_RECEIVED && !follower->has_posted_receive ? op->bytes : 0;
    uint64_t arrival = path->time + travel_time(op->peer, lane->pe, bytes);
    hear(lane, path, arrival, path->savings);
    if (op->kind == OP_RECEIVED)
        note_merging(follower, path, arrival);
}

static bool brings_all_into_step(const struct op *op)
{
    return op->collective.flow == FLOW_ALL_TO_ALL && attendance_needs_all(op) &&
           !op->collective.piggyback;
}

static void arrive(struct lane *lane, const struct op *op)
{
    struct follower *follower = &lane->follower;
    struct attendance attendance = {path_to_now(lane), .phase = follower->phase};
    if (brings_all_into_step(op)) {
        attendance.cure = model_is_on() ? cure_of(lane->call.tally) : 0;
        follower->has_ended_phase = true;
    }
    follower->arrived_at = attendance.path->time;
    follower->meeting = attendance_arrive(op, attendance);
    if (op->collective.piggyback)
        op->collective.piggyback->meeting = follower->meeting;
    follower->epoch++;
}

static void leave(struct lane *lane, const struct op *op, struct round_record *meeting)
{
    struct follower *follower = &lane->follower;
    struct latecomer last = attendance_leave(meeting, op, lane->has_waited || follower->is_polling);
    follower->has_got_something = true;
    if (last.path && last.path->time <= clock_now()) {
        hear(lane, last.path, last.path->time, last.savings);
        /* They allow for this member's own arrival, which a cure may make later. */
        if (brings_all_into_step(op))
            for (size_t cure = MAX(follower->head.savings.count, last.savings.count); cure-- > 1;)
                *savings_at(&follower->head.savings, cure) = saving_of(last.savings, cure);
        else if (last.path->lane == lane->number)
            join_savings(follower, last.path->time, last.savings);
    }
    path_release(last.path);
    free(last.savings.by_cure);
}

void follower_before(struct lane *lane, const struct op *op)
{
    switch (op->kind) {
    case OP_PUT:
        note_write(lane, op, op->transfer.remote.region);
        if (op->transfer.signal.target)
            note_write(lane, op, region_of(op->transfer.signal.target, sizeof(uint64_t), 1));
        break;
    case OP_GET:
        note_read(lane, op, op->transfer.remote.region);
        watch_polled(lane);
        break;
    case OP_ATOMIC:
        note_atomic(lane, op);
        break;
    case OP_WATCH:
        boards_watch(span_of(lane->pe, op->watch.variables));
        break;
    case OP_COMPLETE:
        if (model_is_on())
            lane->follower.completion_start = model_now();
        break;
    case OP_UNLOCK:
        note_unlock(lane, op);
        break;
    case OP_COLLECTIVE:
        arrive(lane, op);
        break;
    case OP_SEND:
        note_send(lane, op);
        break;
    case OP_RECEIVE:
        op->message.piggyback->passenger = &path_to_now(lane)->passenger;
        lane->follower.has_posted_receive = true;
        break;
    default:
        break;
    }
}

/* A nonblocking read sees what has arrived by its completion. */
static void finish_poll(struct lane *lane, const struct op *op)
{
    struct follower *follower = &lane->follower;
    follower->waits_from = follower->polled_since;
    hear_from_board(lane, follower->polled);
    follower->polled_since = follower->waits_from;
    if (op->kind == OP_COMPLETE || !op->is_nonblocking)
        follower->polled.end = 0;
}

/* Small transfers that queue at a link hold up the call that completes them. */
static void credit_completion(struct lane *lane)
{
    struct follower *follower = &lane->follower;
    struct tally *tally = follower->open_run;
    if (tally && tally->run.length >= SHORTEST_RUN)
        *savings_at(&follower->head.savings, cure_of(tally)) +=
            ticks_between(follower->completion_start +
                              model_price(lane->pe, tally->run.peer, tally->run.size, 1).round_trip,
                          model_now());
    follower->open_run = NULL;
    follower->has_open_transfers = false;
}

void follower_after(struct lane *lane, const struct op *op)
{
    switch (op->kind) {
    case OP_GET:
    case OP_ATOMIC:
    case OP_COMPLETE:
        if (UNLIKELY(lane->follower.polled.end))
            finish_poll(lane, op);
        if (op->kind == OP_COMPLETE && op->request)
            lane->follower.has_got_something = true;
        else if (op->kind == OP_COMPLETE && model_is_on())
            credit_completion(lane);
        break;
    case OP_WATCH:
        if (op->watch.met_count)
            note_met(lane, op);
        break;
    case OP_LOCK:
        if (op->lock.is_taken)
            note_lock(lane, op);
        break;
    case OP_COLLECTIVE:
        if (!op->collective.piggyback)
            leave(lane, op, lane->follower.meeting);
        break;
    case OP_COLLECTIVE_DONE:
        if (op->collective.piggyback->meeting)
            leave(lane, op, op->collective.piggyback->meeting);
        break;
    case OP_RECEIVED:
    case OP_SENT:
    case OP_MATCH_SEEN:
        note_match(lane, op);
        break;
    default:
        break;
    }
}

/* What one call for the whole run would take longer for this part of it. */
static uint64_t marginal_time(const struct lane *lane)
{
    const struct run *run = &lane->call.tally->run;
    bool is_packed =
        lane->call.tally->activity == ACTIVITY_MESSAGE || (size_t)labs(run->step) == run->size;
    uint64_t times[2];
    for (size_t fewer = 0; fewer < 2; fewer++) {
        size_t length = run->length - fewer;
        times[fewer] =
            model_price(lane->pe, run->peer, length * run->size, is_packed ? 1 : length).round_trip;
    }
    return ticks_between(times[1], times[0]);
}

void follower_credit_cures(struct lane *lane, uint64_t now)
{
    struct follower *follower = &lane->follower;
    struct tally *tally = lane->call.tally;
    follower->phase.waiting += lane->call.waited;
    if (follower->has_ended_phase)
        follower->phase = (struct phase){.earlier_computing = follower->head.computing};
    follower->has_ended_phase = false;
    if (tally->activity >= ACTIVITY_FETCH) {
        bool goes_on = !follower->has_open_transfers || follower->open_run == tally;
        follower->open_run = goes_on && lane->is_in_run ? tally : NULL;
        follower->has_open_transfers = true;
    }
    if (follower->merging_cure)
        *savings_at(&follower->head.savings, follower->merging_cure) +=
            ticks_between(follower->waits_from, now);
    follower->merging_cure = 0;
    if (!lane->is_in_run || tally->run.length < 2)
        return;
    tally->run.saving = (tally->run.length > 2 ? tally->run.saving : 0) +
                        ticks_between(lane->call.start + marginal_time(lane), now);
    if (tally->run.length >= SHORTEST_RUN) {
        *savings_at(&follower->head.savings, cure_of(tally)) += tally->run.saving;
        tally->run.saving = 0;
    }
}

struct path *follower_finish(struct lane *lane)
{
    struct path_head *head = &lane->follower.head;
    path_extend(head, &path_step_at(head, SITE_OF_END)->computing, lane->end);
    struct path *path = path_so_far(head), *sum = path_sum(path);
    path_release(path);
    return sum;
}
