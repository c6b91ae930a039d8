#include "schedule/scheduler.h"

#include "core/memory.h"
#include "schedule/chaos.h"
#include "schedule/chaos_story.h"
#include "schedule/decisions.h"
#include "schedule/replay.h"
#include "schedule/runners.h"
#include "schedule/steps.h"
#include "schedule/watchdog.h"

#include <stdlib.h>

static const struct strategy *chosen_strategy;

/* By PE and then by peer. A PE's array is made on first need. */
static bool **has_pointer_to;

static THREAD_LOCAL bool has_issued_pending_op;

void scheduler_use(const struct strategy *strategy)
{
    chosen_strategy = strategy;
}

static void release(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        free(has_pointer_to[pe]);
    free(has_pointer_to);
    decisions_close();
    runners_close();
    network_close();
}

static bool has_pending_ops(void)
{
    return network_count();
}

static bool open_scheduler(void)
{
    static const struct watched_scheduler watched = {step_at_exit, has_pending_ops, step_at_tick,
                                                     1};
    has_pointer_to = allocate((size_t)job.npes, sizeof *has_pointer_to);
    replay_reset();
    chaos_story_reset();
    network_open();
    runners_open();
    decisions_open(chosen_strategy ? chosen_strategy : &chaos_strategy);
    step_at_start();
    if (watchdog_start(&watched))
        return true;
    runners_set_free();
    release();
    return false;
}

static void close_scheduler(struct outcome outcome)
{
    watchdog_stop();
    if (outcome.status || outcome.signal) {
        if (job.argv && !replay_loss() && outcome.status != STATUS_REFUSED)
            chaos_story_print();
        replay_print_command();
    }
    if (!job.program->owns_process)
        release();
}

typedef bool op_test(const struct pending_op *pending, const void *key);

static void drain(int pe, op_test *includes, const void *key)
{
    step_until_drained(&(struct op_filter){pe, includes, key});
}

static bool holds_back(const struct pending_op *pending, const void *op)
{
    return network_holds_back(pending, op);
}

static bool is_receive_for(const struct pending_op *pending, const void *key)
{
    const struct op *send = key;
    return pending->op.kind == OP_RECEIVE && pending->op.message.channel == send->message.channel;
}

static bool is_of_request(const struct pending_op *pending, const void *op)
{
    return pending->op.request == ((const struct op *)op)->request;
}

/* A store cannot be kept back, so what a fence puts before one must arrive at once. */
static bool must_precede_stores(const struct pending_op *pending, const void *unused)
{
    (void)unused;
    const bool *pointers = has_pointer_to[pending->pe];
    int peer = pending->op.peer;
    return pending->obeys_fences && pending->fenced_before != NOT_FENCED &&
           pending->queue.orders_stores && (peer == pending->pe || (pointers && pointers[peer]));
}

static bool needs_this_thread(const struct pending_op *pending, const void *unused)
{
    (void)unused;
    return pending->op.needs_own_thread && pending->thread == this_thread->id;
}

static bool uses_this_threads_buffers(const struct pending_op *pending, const void *unused)
{
    (void)unused;
    return pending_op_uses_buffers(pending) && pending->thread == this_thread->id;
}

static bool may_be_awaited(const struct pending_op *pending, const void *unused)
{
    (void)unused;
    return pending->op.request && pending_op_uses_buffers(pending);
}

/* A completion does not wait for what other threads issue meanwhile. */
struct completion_scope {
    const struct op *op;
    uint64_t before;
};

static bool is_in_scope(const struct pending_op *pending, const void *key)
{
    const struct completion_scope *scope = key;
    const struct op *op = scope->op;
    bool is_of_queue = op->queue ? pending->op.queue && pending->queue.id == op->queue->id
                                 : !pending->op.is_symmetric;
    if (!is_of_queue || pending->number >= scope->before ||
        (op->completion.is_local && !pending_op_uses_buffers(pending)))
        return false;
    for (size_t index = 0; op->completion.pes && index < op->completion.count; index++)
        if (op->completion.pes[index] == pending->op.peer)
            return true;
    return !op->completion.pes;
}

static void keep_order_for(const struct op *op)
{
    int pe = this_pe->number;
    if (op->kind == OP_FENCE) {
        network_fence(pe, op->queue);
        drain(pe, must_precede_stores, NULL);
    } else if (op->kind == OP_COMPLETE) {
        struct completion_scope scope = {op, network_next_number(pe)};
        step_until_complete(&(struct op_filter){pe, is_in_scope, &scope});
    } else if (op->kind == OP_CANCEL) {
        drain(pe, is_of_request, op);
    } else if (op->kind != OP_CALL) {
        drain(pe, holds_back, op);
        if (op->kind == OP_SEND && op->message.is_ready)
            drain(op->peer, is_receive_for, op);
    }
}

static void perform_now(struct op *op, const struct observer *const *rest)
{
    scheduler_lock();
    step_at_call(op->call);
    keep_order_for(op);
    scheduler_unlock();
    observe_rest(op, rest);
    scheduler_lock();
    struct pending_list pending = network_list(this_pe->number);
    chaos_story_note_call(op, pending.ops, pending.count);
    step_at_call(op->call);
    scheduler_unlock();
}

static bool is_deferred(const struct op *op)
{
    if (!op_can_be_deferred(op))
        return false;
    /* Among threads, another could be waiting for it while its own is busy elsewhere. */
    if (op->needs_own_thread)
        return runners_are_serialized();
    /* Nobody can tell when a receive is posted, if its PE waits for it and it has one sender. */
    if (op->kind == OP_RECEIVE)
        return op->is_nonblocking || op->peer < 0;
    /* A later message could take the receive that a ready send has been promised. */
    return op->kind != OP_SEND || !op->message.is_ready;
}

static void issue(struct op *op, const struct observer *const *rest)
{
    struct pending_op *pending = is_deferred(op) ? pending_op_create(op) : NULL;
    if (!pending) {
        perform_now(op, rest);
        return;
    }
    has_issued_pending_op = true;
    if (op->kind == OP_RECEIVE && op->peer < 0 && runners_are_serialized())
        chaos_story_note_wildcard(op);
    scheduler_lock();
    step_at_call(op->call);
    step_at_issue(pending);
    step_at_call(op->call);
    scheduler_unlock();
}

static void block(struct op *op, const struct observer *const *rest)
{
    scheduler_lock();
    drain(this_pe->number, needs_this_thread, NULL);
    bool is_over = step_at_block(op->wait);
    if (!is_over) /* or it would have to wait for the clock */
        drain(this_pe->number, may_be_awaited, NULL);
    scheduler_unlock();
    if (is_over)
        return;
    observe_rest(op, rest);
    /* If no other reason has been given, the PEs were set free because none could run. */
    replay_lose(this_pe->number, op->call, "is woken by something other than a PE",
                "a signal handler or another process acts at a time that no seed decides");
}

static void note_pointer(int peer)
{
    bool **pointers = &has_pointer_to[this_pe->number];
    if (!*pointers)
        *pointers = allocate((size_t)job.npes, sizeof **pointers);
    (*pointers)[peer] = true;
    drain(this_pe->number, must_precede_stores, NULL);
}

static void make_way_for_thread(void)
{
    if (this_thread)
        replay_lose(this_pe->number, (struct call){0}, "starts a thread of its own",
                    "to replay, run each PE on one thread, as with OMP_NUM_THREADS=1");
    runners_set_free();
}

static void create_thread(void)
{
    scheduler_lock();
    drain(this_pe->number, needs_this_thread, NULL);
    scheduler_unlock();
    make_way_for_thread();
}

/* A finding can stop a thread in the middle of a pending operation, and so under the lock. */
static void end_thread(void)
{
    bool was_performing = scheduler_lock_is_mine();
    /* The lock's holder may be joining this thread, in the program's own reduction. */
    if (!was_performing && !has_issued_pending_op && !runners_are_serialized())
        return;
    if (!was_performing)
        scheduler_lock();
    network_discard(&(struct op_filter){this_pe->number, needs_this_thread, NULL});
    if (!was_performing)
        drain(this_pe->number, uses_this_threads_buffers, NULL);
    step_at_exit(this_pe->number);
    scheduler_unlock();
}

static void take_notice(const struct op *op)
{
    if (op->kind == OP_THREAD_CREATE) {
        create_thread();
    } else if (op->kind == OP_RECEIVED && runners_are_serialized()) {
        chaos_story_note_message(op);
    } else if (op->kind == OP_POINTER) {
        scheduler_lock();
        note_pointer(op->peer);
        scheduler_unlock();
    } else if (op->kind == OP_THREAD_START && op->thread->is_main) {
        scheduler_lock();
        runner_join();
        scheduler_unlock();
    }
}

static void stop_if_long_after_the_end(void)
{
    if (runner_outlasts_the_end())
        thread_stop();
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    if (this_thread && op->kind == OP_THREAD_END) {
        end_thread();
    } else if (!this_thread || scheduler_lock_is_mine()) {
        /* The second is the program's code inside ours: a reduction, or a signal handler. */
        if (op->kind == OP_THREAD_CREATE)
            make_way_for_thread();
        observe_rest(op, rest);
    } else if (op->kind == OP_BLOCK) {
        block(op, rest);
    } else if (!op->perform) {
        take_notice(op);
    } else {
        stop_if_long_after_the_end();
        issue(op, rest);
    }
}

static size_t choose(size_t count)
{
    return decide_among(CHOICE_OF_CALL, count);
}

static void yield(struct call call)
{
    if (!runners_are_serialized() || scheduler_lock_is_mine())
        return;
    stop_if_long_after_the_end();
    scheduler_lock();
    step_at_call(call);
    scheduler_unlock();
}

static const struct scheduling scheduling = {choose, runners_are_serialized, has_pending_ops,
                                             .yield = yield};

const struct observer scheduler_observer = {open_scheduler, wrap, close_scheduler, &scheduling,
                                            NULL};
