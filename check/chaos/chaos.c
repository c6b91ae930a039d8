/* What chaos does with each kind of operation. network.h says what may be held and for how long,
 * turns.h which PE runs, and pace.h how the seed uses that freedom. */
#include "check/chaos/chaos.h"

#include "check/chaos/dice.h"
#include "check/chaos/pace.h"
#include "check/chaos/replay.h"
#include "check/chaos/turns.h"
#include "check/chaos/watchdog.h"

/* When one PE ends the job, the others run on for a moment. A clock would not replay. */
enum { OPERATIONS_AFTER_THE_END = 256 };

static void release(void)
{
    turns_close();
    network_close();
}

static bool open_chaos(void)
{
    dice_seed(job.options.chaos_seed);
    replay_reset();
    network_open();
    pace_open();
    turns_open();
    if (watchdog_start())
        return true;
    turns_end();
    release();
    return false;
}

static void close_chaos(struct outcome outcome)
{
    watchdog_stop();
    if (outcome.status || outcome.signal)
        replay_print_command();
    if (!job.program->owns_process)
        release();
}

static bool may_be_held(const struct op *op)
{
    if (!op->context)
        return false;
    switch (op->kind) {
    case OP_PUT:
        return network_can_hold(op);
    case OP_GET:
        return op->is_nonblocking;
    case OP_ATOMIC:
        return op->is_nonblocking || !op->amo.is_fetching;
    default:
        return false;
    }
}

static void hold(const struct op *op)
{
    struct parcel *parcel = parcel_create(op);
    turns_lock();
    pace_step(op->call);
    pace_send(parcel);
    pace_step(op->call);
    turns_unlock();
}

static void keep_order_for(const struct op *op)
{
    if (op->kind == OP_FENCE)
        network_fence(op->context);
    else if (op->kind == OP_QUIET)
        pace_quiet(op);
    else if (op->context && (op->kind == OP_PUT || op->kind == OP_GET || op->kind == OP_ATOMIC))
        network_deliver_fenced(op->context, op->peer);
}

static void perform_now(struct op *op, const struct observer *const *rest)
{
    turns_lock();
    pace_step(op->call);
    keep_order_for(op);
    turns_unlock();
    observe_rest(op, rest);
    turns_lock();
    pace_step(op->call);
    turns_unlock();
}

static void block(struct op *op, const struct observer *const *rest)
{
    turns_lock();
    bool is_over = turns_wait(op->wait);
    turns_unlock();
    if (is_over)
        return;
    observe_rest(op, rest);
    /* If no other reason has been given, the turns ended because no PE could run. */
    replay_lose(this_pe->number, op->call, "is woken by something other than a PE",
                "a signal handler or another process acts at a time that no seed decides");
}

static void take_notice(struct op *op)
{
    if (op->kind == OP_THREAD_CREATE) {
        replay_lose(this_pe->number, (struct call){0}, "starts a thread of its own",
                    "to replay, run each PE on one thread, as with OMP_NUM_THREADS=1");
        turns_end();
        return;
    }
    turns_lock();
    if (op->kind == OP_CHOOSE && op->choice.count) {
        op->choice.chosen = dice_below(op->choice.count);
    } else if (op->kind == OP_POINTER) {
        network_note_pointer(op->peer);
    } else if (op->kind == OP_THREAD_START && op->thread->is_main) {
        turns_join();
    } else if (op->kind == OP_THREAD_END) {
        network_return_buffers();
        turns_leave(this_pe->number);
    }
    turns_unlock();
}

static void stop_if_long_after_the_end(void)
{
    static THREAD_LOCAL unsigned operations;
    if (job_end_is_requested() && job.is_taking_turns && ++operations > OPERATIONS_AFTER_THE_END)
        thread_stop();
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    if (!this_thread) {
        observe_rest(op, rest);
    } else if (op->kind == OP_BLOCK) {
        block(op, rest);
    } else if (!op->perform || op->kind == OP_CHOOSE) {
        take_notice(op);
    } else {
        stop_if_long_after_the_end();
        if (may_be_held(op))
            hold(op);
        else
            perform_now(op, rest);
    }
}

const struct observer chaos_observer = {open_chaos, wrap, close_chaos};
