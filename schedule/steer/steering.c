#include "schedule/steer/steering.h"

#include "schedule/replay.h"
#include "schedule/runners.h"
#include "schedule/steer/choices.h"
#include "schedule/steer/departures.h"
#include "schedule/steer/locations.h"
#include "schedule/steer/messages.h"
#include "schedule/steer/pe_state.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"
#include "schedule/steer/requests.h"
#include "schedule/steer/transfers.h"
#include "schedule/steer/turns.h"
#include "schedule/steer/waits.h"
#include "schedule/watchdog.h"

enum { SECONDS_OUTSIDE_THE_LIBRARY = 10, CALLS_PER_TURN = 1024 };

static bool (*pe_is_rebuilt)(int pe);
static THREAD_LOCAL unsigned depth;

void steering_follow(const struct plan *plan, struct record *record, bool (*is_rebuilt)(int pe))
{
    recording_open(plan, record);
    pe_is_rebuilt = is_rebuilt;
}

static void note_facts(void)
{
    struct run_facts *facts = &run_record->facts;
    facts->is_mpi_alone = job_is_mpi_alone();
    facts->has_rebuilt = facts->has_unrebuilt = facts->has_script = false;
    for (int pe = 0; pe < job.npes; pe++) {
        facts->has_script |= job.pes[pe].python != NULL;
        facts->has_rebuilt |= pe_is_rebuilt(pe);
        facts->has_unrebuilt |= !pe_is_rebuilt(pe) && !job.pes[pe].python;
    }
}

static void finish_record(void)
{
    note_facts();
    messages_record_untaken();
    waits_record_doubts();
}

static uint64_t flush_at_tick(void)
{
    turns_flush();
    return 0;
}

static bool open_steering(void)
{
    static const struct watched_scheduler watched = {turn_leave, some_actor_could_go, flush_at_tick,
                                                     SECONDS_OUTSIDE_THE_LIBRARY};
    replay_reset();
    runners_open();
    actors_open();
    locations_open();
    requests_open();
    transfers_open();
    messages_open();
    polling_open();
    orders_open();
    departures_open();
    turns_open((struct turn_hooks){finish_record, messages_flush});
    return watchdog_start(&watched);
}

static void close_steering(struct outcome outcome)
{
    watchdog_stop();
    note_facts();
    run_record->facts.has_lost_turn = replay_loss();
    if (replay_loss()) {
        *run_record->facts.doubt = '\0';
        record_doubt("%s", replay_loss());
    }
    /* In a job that failed, a thread may have crashed with the lock. */
    if (!outcome.status && !outcome.signal) {
        scheduler_lock();
        turns_finish();
        scheduler_unlock();
    }
    if (run_plan->tells_story)
        departures_tell();
}

static void steer(struct op *op, const struct observer *const *rest)
{
    switch (op->kind) {
    case OP_PUT:
    case OP_GET:
    case OP_ATOMIC:
        if (op_can_be_deferred(op))
            transfers_issue(op);
        else
            transfers_perform(op, rest);
        return;
    case OP_SEND:
        messages_send(op);
        return;
    case OP_RECEIVE:
        messages_receive(op);
        return;
    case OP_LOCK:
        waits_lock(op, rest);
        return;
    case OP_UNLOCK:
        waits_unlock(op, rest);
        return;
    case OP_COLLECTIVE:
        waits_join_collective(op, rest);
        return;
    case OP_FENCE:
        transfers_fence(op);
        break;
    case OP_COMPLETE:
        transfers_complete(op);
        if (!op->queue)
            messages_settle(op->call);
        break;
    case OP_CANCEL:
        messages_cancel(op);
        break;
    case OP_FILE_ACCESS:
        polling_note_effect();
        break;
    case OP_MEMORY_SYNC:
        waits_look_at_memory(op->call, true);
        break;
    default:
        break;
    }
    turn_perform(op, rest);
}

/* Takes the lock, if the calling thread is to be steered. */
static bool begin_steering(void)
{
    if (!this_thread || scheduler_lock_is_mine())
        return false;
    scheduler_lock();
    if (runner_is_running())
        return true;
    if (!runners_are_serialized())
        turns_flush();
    scheduler_unlock();
    return false;
}

static void stop_if_long_after_the_end(void)
{
    if (runner_outlasts_the_end()) {
        record_doubt("PE %d is still busy when another ends the job", this_pe->number);
        scheduler_unlock();
        thread_stop();
    }
}

static void block(struct op *op, const struct observer *const *rest)
{
    if (begin_steering()) {
        bool is_over = turn_block(op->wait);
        scheduler_unlock();
        if (is_over)
            return;
    }
    observe_rest(op, rest);
    replay_lose(this_pe->number, op->call, "is woken by something other than a PE",
                "a signal handler or another process acts at a time that no schedule decides");
}

static void make_way_for_thread(void)
{
    if (this_thread)
        replay_lose(this_pe->number, (struct call){0}, "starts a thread of its own",
                    "to explore, run each PE on one thread, as with OMP_NUM_THREADS=1");
    bool is_steered = begin_steering();
    if (is_steered)
        turns_flush();
    runners_set_free();
    if (is_steered)
        scheduler_unlock();
}

/* A finding can stop a thread in the middle of an operation, and so under the lock. */
static void end_thread(void)
{
    if (!scheduler_lock_is_mine() && !runners_are_serialized())
        return;
    if (!scheduler_lock_is_mine())
        scheduler_lock();
    turn_leave(this_pe->number);
    scheduler_unlock();
}

static void take_notice(const struct op *op)
{
    if (op->kind == OP_THREAD_START && op->thread->is_main) {
        scheduler_lock();
        runner_join();
        scheduler_unlock();
    } else if (begin_steering()) {
        locations_take_notice(op);
        pe_state_take_notice(op);
        if (op->kind == OP_POINTER)
            transfers_precede_stores(op->call);
        scheduler_unlock();
    }
}

/* A loop of calls that wait for nothing, such as shmem_quiet, would keep the others out for ever.
 */
static void begin_call(struct call call)
{
    static THREAD_LOCAL uint32_t calls, steps;
    const struct pe_actors *own = &actors_of_pe[this_pe->number];
    calls = steps == own->steps ? calls + 1 : 0;
    steps = own->steps;
    if (calls == CALLS_PER_TURN) {
        polling_begin_call();
        waits_yield(call);
    }
    polling_begin_call();
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    if (op->kind == OP_THREAD_CREATE) {
        make_way_for_thread();
    } else if (this_thread && op->kind == OP_THREAD_END) {
        end_thread();
    } else if (this_thread && op->kind == OP_BLOCK) {
        block(op, rest);
    } else if (!op->perform) {
        take_notice(op);
    } else if (begin_steering()) {
        stop_if_long_after_the_end();
        runner_note_step(op->call);
        if (!depth++)
            begin_call(op->call);
        if (runner_is_running())
            steer(op, rest);
        else
            turn_perform(op, rest);
        depth--;
        scheduler_unlock();
    } else {
        observe_rest(op, rest);
    }
}

static size_t choose_first(size_t count)
{
    (void)count;
    return 0;
}

static bool has_pending_ops(void)
{
    return runners_are_serialized() && pending_operations;
}

static void yield(struct call call)
{
    if (!begin_steering())
        return;
    stop_if_long_after_the_end();
    polling_begin_call();
    waits_look_at_memory(call, false);
    scheduler_unlock();
}

static size_t select_for_call(const struct selection *selection)
{
    if (!begin_steering())
        return SELECTION_LEFT_OPEN;
    size_t chosen = waits_select(selection);
    scheduler_unlock();
    return chosen;
}

static int answer_probe(const struct op *probe, const struct wait *wait, bool takes)
{
    if (!begin_steering())
        return ANY_SENDER;
    int sender = messages_probe(probe, wait, takes);
    scheduler_unlock();
    return sender;
}

static const struct scheduling scheduling = {choose_first, runners_are_serialized, has_pending_ops,
                                             yield,        select_for_call,        answer_probe};

const struct observer steering_observer = {open_steering, wrap, close_steering, &scheduling, NULL};
