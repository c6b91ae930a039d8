/* Follows a lane's calls, and keeps its path (path.h) up to date: passes it on with whatever
 * another thread may wait for, and takes up the path of whatever this one has waited for.
 *
 * A call waits from its start. A test that missed, or a read of one address again and again, began
 * to wait at the first of them, unless the thread has written or sent something since. */
#pragma once

#include "trace/critical/sites.h"
#include "trace/lane.h"

/* For the ops that are no call themselves, and can say whom the call has waited for. */
static inline bool follower_wants(const struct op *op)
{
    return op->kind == OP_SEND || op->kind == OP_RECEIVE || op->kind == OP_RECEIVED ||
           op->kind == OP_SENT || op->kind == OP_MATCH_SEEN || op->kind == OP_COLLECTIVE_DONE ||
           op->kind == OP_COMPLETE;
}

static ALWAYS_INLINE void follower_begin_call(struct lane *lane)
{
    struct follower *follower = &lane->follower;
    const struct tally *tally = lane->call.tally;
    struct path_step *step = path_step_at(&follower->head, tally->site_number);
    follower->phase.computing += ticks_between(follower->head.time, lane->call.start);
    path_compute(&follower->head, step, lane->call.start);
    follower->is_polling = tally->poll.epoch == follower->epoch;
    follower->waits_from = follower->is_polling ? tally->poll.since : lane->call.start;
    follower->has_got_something = follower->has_posted_receive = false;
}

/* Around each op of the call. */
void follower_before(struct lane *lane, const struct op *op);
void follower_after(struct lane *lane, const struct op *op);

/* Under a model: what a cure would take off the call that ends now. */
void follower_credit_cures(struct lane *lane, uint64_t now);

static ALWAYS_INLINE void follower_end_call(struct lane *lane, uint64_t now)
{
    struct follower *follower = &lane->follower;
    struct tally *tally = lane->call.tally;
    struct path_step *step = path_step_at(&follower->head, tally->site_number);
    path_extend(&follower->head, &step->calling, now);
    step->calls++;
    tally->poll.epoch = follower->has_got_something ? 0 : follower->epoch;
    tally->poll.since = follower->waits_from;
    tally->poll.last_end = now;
    if (model_is_on())
        follower_credit_cures(lane, now);
}

/* For a lane that has ended: its whole path, summed. */
struct path *follower_finish(struct lane *lane);
