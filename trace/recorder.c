#include "trace/recorder.h"

#include "trace/critical/follower.h"
#include "trace/touched.h"

#include <sys/param.h>

static THREAD_LOCAL struct lane *this_lane;

static void log_message(struct lane *lane, const struct op *op, const struct path *sent)
{
    uint64_t now = clock_now();
    event_log_add(&lane->log, &(struct event){.kind = EVENT_MESSAGE,
                                              .start = now - ticks_between(sent->time, now),
                                              .end = now,
                                              .bytes = op->bytes,
                                              .tag = op->message.tag,
                                              .peer = sent->lane});
}

static ALWAYS_INLINE void note_activity(struct lane *lane, enum activity activity)
{
    struct tally *tally = lane->call.tally;
    if (activity > tally->activity)
        tally->activity = activity;
}

static ALWAYS_INLINE void note_data(struct lane *lane, const struct op *op)
{
    lane->call.bytes += op->bytes;
    lane->call.peer = !lane->has_peer || lane->call.peer == op->peer ? op->peer : -1;
    lane->has_peer = true;
}

static ALWAYS_INLINE void note_traffic(struct lane *lane, const struct op *op,
                                       enum direction direction)
{
    note_data(lane, op);
    if (op->peer < 0)
        return;
    struct traffic *traffic = &lane->traffic[op->peer >> lane->row_shift][direction];
    traffic->calls++;
    traffic->bytes += op->bytes;
    if (UNLIKELY(op->peer == lane->pe)) {
        lane->with_itself.calls++;
        lane->with_itself.bytes += op->bytes;
    }
}

static ALWAYS_INLINE void note_transfer(struct lane *lane, const struct op *op)
{
    bool is_put = op->kind == OP_PUT;
    note_activity(lane, is_put ? ACTIVITY_PUT : ACTIVITY_GET);
    note_traffic(lane, op, is_put ? DIRECTION_OUT : DIRECTION_IN);
    lane->call.tally->is_symmetric = op->is_symmetric;
    lane->call.tally->element_size = op->transfer.remote.region.element_size;
    lane->call.local_offset = (uintptr_t)op->transfer.local.region.start;
    if (op->bytes && !op->transfer.remote.map)
        tally_access(&lane->call, ROLE_MAIN, op->peer, op->transfer.remote.region.start,
                     is_put ? 0 : op->bytes, is_put ? op->bytes : 0);
    if (op->transfer.signal.target)
        tally_access(&lane->call, ROLE_SECOND, op->peer, op->transfer.signal.target, 0,
                     sizeof(uint64_t));
    if (!op->transfer.local.map && !op->transfer.remote.map)
        lane->is_in_run = tally_pattern(&lane->call, op, lane->phase);
}

static void note_atomic(struct lane *lane, const struct op *op)
{
    bool only_reads = op->amo.atomic.action == ATOMIC_FETCH;
    note_activity(lane, only_reads ? ACTIVITY_FETCH : ACTIVITY_ATOMIC);
    note_traffic(lane, op, only_reads ? DIRECTION_IN : DIRECTION_OUT);
    lane->call.tally->element_size = scalar_size(op->amo.atomic.scalar);
    tally_access(&lane->call, ROLE_MAIN, op->peer, op->amo.atomic.target,
                 op->amo.is_fetching ? op->bytes : 0, only_reads ? 0 : op->bytes);
}

static void note_collective(struct lane *lane, const struct op *op)
{
    const struct region *source = &op->collective.source.region,
                        *result = &op->collective.result.region;
    note_activity(lane, ACTIVITY_COLLECTIVE);
    lane->call.bytes += op->collective.share;
    lane->call.tally->meets_all |= op->collective.flow == FLOW_ALL_TO_ALL && !op->is_nonblocking;
    bool has_source = source->blocks && !op->collective.source.map;
    lane->call.tally->element_size = (has_source ? source : result)->element_size;
    if (has_source)
        tally_access(&lane->call, ROLE_MAIN, lane->pe, source->start,
                     source->blocks * source->block_size, 0);
    if (result->blocks && !op->collective.result.map)
        tally_access(&lane->call, has_source ? ROLE_SECOND : ROLE_MAIN, lane->pe, result->start, 0,
                     result->blocks * result->block_size);
}

static void note_message(struct lane *lane, const struct op *op)
{
    note_activity(lane, ACTIVITY_MESSAGE);
    if (op->kind == OP_SEND) {
        note_traffic(lane, op, DIRECTION_OUT);
        lane->is_in_run = tally_send(lane->call.tally, op, lane->phase);
        if (lane->call.sent_to < 0) {
            lane->call.sent_to = op->peer;
            lane->call.tag = op->message.tag;
        }
    } else {
        note_data(lane, op);
        if (path_carried_by(op))
            log_message(lane, op, path_carried_by(op));
    }
}

/* What the call's first receive asks for; or the program's own probe, and then what that finds. */
static void note_envelope(struct lane *lane, const struct op *op)
{
    lane->is_probing |= op->kind == OP_PROBE && op->threading;
    if (op->kind == OP_RECEIVE ? lane->call.tag != NO_TAG : !lane->is_probing)
        return;
    lane->call.tag = op->message.tag;
    lane->call.asked_of = op->peer;
}

/* Whether what follows it may depend on another PE, or on an earlier transfer. */
static bool may_synchronize(const struct op *op)
{
    return op->kind != OP_CALL && op->kind != OP_BLOCK && op->kind != OP_SEND &&
           !(op->kind == OP_COMPLETE && op->request && !op->queue);
}

static void note_other(struct lane *lane, const struct op *op)
{
    lane->phase += may_synchronize(op);
    switch (op->kind) {
    case OP_ATOMIC:
        note_atomic(lane, op);
        break;
    case OP_FENCE:
    case OP_COMPLETE:
        if (op->perform) /* or it is only a notice */
            note_activity(lane, ACTIVITY_ORDERING);
        break;
    case OP_WATCH:
        note_activity(lane, ACTIVITY_WATCH);
        lane->call.tally->element_size = op->watch.variables.element_size;
        tally_access(&lane->call, ROLE_MAIN, lane->pe, op->watch.variables.start, 0, 0);
        break;
    case OP_LOCK:
    case OP_UNLOCK:
        note_activity(lane, ACTIVITY_LOCK);
        lane->call.tally->element_size = sizeof(long);
        tally_access(&lane->call, ROLE_MAIN, 0, op->lock.word, 0, 0);
        break;
    case OP_COLLECTIVE:
        note_collective(lane, op);
        break;
    case OP_FILE_ACCESS:
        note_activity(lane, ACTIVITY_FILE);
        lane->call.bytes += op->bytes;
        break;
    case OP_SEND:
    case OP_RECEIVED:
        note_message(lane, op);
        break;
    case OP_RECEIVE:
    case OP_PROBE:
    case OP_MATCH_SEEN:
        note_envelope(lane, op);
        break;
    case OP_BLOCK:
        lane->is_waiting = true;
        lane->waiting_since = clock_now();
        if (!lane->has_waited)
            lane->call.wait_start = lane->waiting_since;
        lane->has_waited = true;
        break;
    default:
        break;
    }
}

static ALWAYS_INLINE void note_before(struct lane *lane, const struct op *op)
{
    if (op->kind == OP_PUT || op->kind == OP_GET)
        note_transfer(lane, op);
    else
        note_other(lane, op);
    follower_before(lane, op);
}

static void stop_waiting(struct lane *lane, uint64_t now)
{
    if (lane->is_waiting)
        lane->call.waited += ticks_between(lane->waiting_since, now);
    lane->is_waiting = false;
}

static ALWAYS_INLINE void note_after(struct lane *lane, const struct op *op)
{
    if (op->kind == OP_BLOCK)
        stop_waiting(lane, clock_now());
    else if (op->kind == OP_WATCH)
        lane->call.tally->misses += op->is_nonblocking && !op->watch.met_count;
    else if (op->kind == OP_LOCK)
        lane->call.tally->misses += !op->lock.is_taken;
    follower_after(lane, op);
}

static ALWAYS_INLINE void begin_call(struct lane *lane, const struct op *op)
{
    lane->call = (struct event){.tally = lane_tally(lane, op->call),
                                .peer = op->peer,
                                .cause_lane = -1,
                                .sent_to = -1,
                                .tag = NO_TAG};
    lane->is_in_call = true;
    lane->has_peer = lane->has_waited = lane->is_in_run = lane->is_probing = false;
    lane->call.start = clock_now();
    follower_begin_call(lane);
}

/* Under a model a thread also blocks while data is on its way, and that is the call's own cost. */
static void wait_until_cause(struct lane *lane, uint64_t now)
{
    struct event *call = &lane->call;
    enum activity activity = call->tally->activity;
    bool has_missed_again = lane->follower.is_polling && !lane->follower.has_got_something &&
                            (activity == ACTIVITY_WATCH || activity == ACTIVITY_OTHER);
    call->wait_start = MAX(call->start, lane->follower.arrived_at);
    call->waited = ticks_between(call->wait_start, has_missed_again ? now : call->cause_time);
    lane->has_waited = call->waited;
}

static ALWAYS_INLINE void end_call(struct lane *lane, uint64_t now)
{
    struct event *call = &lane->call;
    uint64_t time = ticks_between(call->start, now);
    if (model_is_on() && call->kind == EVENT_CALL)
        wait_until_cause(lane, now);
    totals_add(&call->tally->totals, (struct call_totals){1, call->bytes, time, call->waited});
    call->tally->prompt_calls += !lane->has_waited;
    follower_end_call(lane, call->start + time);
    event_log_add(&lane->log, call)->end = call->start + time;
    lane->is_in_call = false;
}

static ALWAYS_INLINE bool can_be_call(const struct op *op)
{
    return (op->kind <= OP_POINTER && (op->kind != OP_COMPLETE || op->perform)) ||
           op->kind == OP_BLOCK;
}

static COLD void follow_notice(const struct op *op)
{
    if (op->kind == OP_ALLOCATED || op->kind == OP_FREED) {
        touched_heap_changes++;
    } else if (op->kind == OP_THREAD_END && this_lane) {
        lane_leave(this_lane);
        this_lane = NULL;
    }
}

/* The lane for a notice or a thread's first call; NULL if there is nothing to record. */
static struct lane *lane_for_other(const struct op *op)
{
    if (!this_thread)
        return NULL;
    if (can_be_call(op))
        return this_lane = lane_take();
    follow_notice(op);
    return follower_wants(op) && this_lane && this_lane->is_in_call ? this_lane : NULL;
}

void recorder_wrap(struct op *op, const struct observer *const *rest)
{
    struct lane *lane = LIKELY(this_lane && can_be_call(op)) ? this_lane : lane_for_other(op);
    if (UNLIKELY(!lane || !lane_begin_change(lane))) {
        observe_rest(op, rest);
        return;
    }
    bool is_outermost = !lane->is_in_call;
    if (is_outermost) {
        begin_call(lane, op);
        this_thread->bookmark = ++lane->bookmark;
    }
    note_before(lane, op);
    lane_end_change(lane);

    observe_rest(op, rest);

    if (UNLIKELY(!lane_begin_change(lane)))
        return;
    note_after(lane, op);
    if (is_outermost) {
        end_call(lane, clock_now());
        this_thread->bookmark = ++lane->bookmark;
    }
    lane_end_change(lane);
}

void recorder_cut_off(struct lane *lane, uint64_t now)
{
    lane->end = lane->has_ended ? lane->end : now;
    if (!lane->has_started)
        lane->follower.head.time = lane->start = lane->end;
    if (!lane->is_in_call)
        return;
    stop_waiting(lane, lane->end);
    lane->call.kind = EVENT_UNFINISHED_CALL;
    end_call(lane, lane->end);
}
