#include "check/race/race.h"

#include "check/race/buffers.h"
#include "check/race/files/file_races.h"
#include "check/race/frames.h"
#include "check/race/memory/exposure.h"
#include "check/race/memory/touch.h"
#include "check/race/operations.h"
#include "check/race/order/collective_order.h"
#include "check/race/order/lock_order.h"
#include "check/race/order/pending.h"
#include "check/race/order/window_order.h"
#include "check/race/polls.h"
#include "check/race/rebuild.h"
#include "check/race/report.h"
#include "check/race/sent_pointers.h"
#include "check/race/store_assertions.h"
#include "check/race/unwritten_loads.h"

static bool open_detector(void)
{
    if (!shadow_open())
        return false;
    agents_open();
    pending_open();
    window_order_open();
    polls_open();
    sent_pointers_open();
    exposures_open();
    coalescing_open();
    direct_access_open();
    checked_threads_open();
    return true;
}

static void close_detector(struct outcome outcome)
{
    if (!outcome.signal && outcome.status != STATUS_REFUSED)
        rebuild_suggest();
    if (job.program->owns_process)
        return;
    checked_threads_close();
    histories_close();
    collective_order_close();
    file_races_close();
    exposures_close();
    pending_close();
    agents_close();
    races_close();
    polls_close();
    sent_pointers_close();
    coalescing_close();
    direct_access_close();
    shadow_close();
}

static void release(const void *key, struct call call)
{
    agent_release(detector_lock(), key, call);
    detector_unlock();
}

static void create_thread(struct agent *agent, const struct op *op)
{
    if (!this_checked_thread->expects_threads)
        checked_threads_merge(agent->pe);
    else
        check_private_memory(agent->pe);
    agent_release(this_checked_thread->agent, op->thread, (struct call){0});
}

/* A window's own message delivers what was fenced there, but only for those who hear of it. */
static void send_message(struct agent *agent, const struct op *op)
{
    size_t ordering = ordering_slot(agent->pe), count = 2;
    struct slot_time times[3] = {{agent->slot, agent_time(agent)},
                                 {ordering, clock_time(&agent->clock, ordering)}};
    if (op->queue && pending_deliver_fenced(op->queue->id, op->peer))
        times[count++] = pending_deliveries(op->peer);
    op->message.piggyback->order =
        snapshot_as_passenger(journal_snapshot_with(&agent->journal, times, count));
    agent_tick(agent, op->call);
}

static void follow_handover(struct agent *agent, const struct op *op)
{
    if (op->handover.step == HANDOVER_GIVES)
        agent_release(agent, op->handover.work, (struct call){0});
    else if (op->handover.step == HANDOVER_TAKES)
        agent_acquire(agent, op->handover.work);
    else
        forget_key(op->handover.work);
}

/* The operations that touch none of the program's memory, and wait for nobody. */
static void follow_step(struct agent *agent, const struct op *op)
{
    switch (op->kind) {
    case OP_FENCE:
        pending_fence(agent, op->queue->id);
        break;
    case OP_COMPLETE:
    case OP_REQUEST_FREED:
        follow_completion(agent, op);
        break;
    case OP_HANDOVER:
        follow_handover(agent, op);
        break;
    case OP_MEMORY_GIVEN:
        shadow_clear((uintptr_t)op->memory.start, op->memory.size);
        break;
    case OP_LOCK:
        lock_order_acquire(agent, op);
        break;
    case OP_MEMORY_SYNC:
        window_order_sync(agent);
        break;
    case OP_UNLOCK:
        lock_order_release(agent, op);
        break;
    case OP_POINTER:
        direct_access_note_pointer(agent, op->pointer.remote);
        break;
    case OP_COLLECTIVE_DONE:
        if (op->collective.piggyback->order)
            collective_order_leave(participant_in(op->collective.piggyback->order), agent);
        break;
    case OP_SEND:
    case OP_RECEIVE:
        send_message(agent, op);
        break;
    case OP_RECEIVED:
    case OP_MATCH_SEEN:
        if (op->message.piggyback->order)
            agent_take_in(agent, snapshot_in(op->message.piggyback->order));
        break;
    case OP_ALLOCATED:
        shadow_clear((uintptr_t)this_pe->heap + op->block.offset, op->block.size + WORD - 1);
        break;
    default:
        create_thread(agent, op);
    }
}

static void take_step(const struct op *op)
{
    follow_step(detector_lock(), op);
    detector_unlock();
}

static void expose(const struct op *op)
{
    const struct return_slot *frame = frames_find_lasting(op->call, op->memory.start);
    agent_renew(detector_lock());
    exposure_begin(op, frame);
    if (op->kind == OP_MEMORY_SHARED)
        direct_access.has_shared_windows = true;
    detector_unlock();
}

static void end_queue(const struct op *op)
{
    detector_lock();
    const struct exposure *gone = exposure_abandoned_by(op->queue->id);
    if (gone)
        race_note_abandoned(gone, kind_of_call(ROLE_READ, op->call));
    struct region freed = exposures_end(op->queue->id);
    detector_unlock();
    if (freed.blocks)
        follow_release_of(freed.start, freed.block_size, op->call);
}

static NOINLINE void follow(struct op *op, const struct observer *const *rest)
{
    if (op->call.routine)
        frames_check(op->call);
    switch (op->kind) {
    case OP_PUT:
    case OP_GET:
    case OP_ATOMIC:
        follow_window_access(op, rest);
        return;
    case OP_SEND:
    case OP_RECEIVE:
        record_message(op);
        take_step(op);
        break;
    case OP_RECEIVED:
        take_step(op);
        record_message(op);
        break;
    case OP_STORES_SETTLED:
        follow_settled_stores(op);
        break;
    case OP_BUFFER_USED:
        record_local_use(op);
        break;
    case OP_MEMORY_EXPOSED:
    case OP_MEMORY_SHARED:
        expose(op);
        break;
    case OP_FILE_ACCESS:
        record_file_buffer(op);
        follow_file(op);
        break;
    case OP_FILE_SYNCED:
    case OP_FILE_ACCESS_ENDED:
    case OP_FILE_CLOSED:
        follow_file(op);
        break;
    case OP_QUEUE_END:
        end_queue(op);
        break;
    case OP_MEMORY_RETURNED:
        follow_release_of(op->memory.start, op->memory.size, op->call);
        break;
    case OP_COMBINER_CALLED:
        /* Its accesses are the collective's, which are on record already. */
        this_checked_thread->holds_lock = this_checked_thread->is_combining = true;
        break;
    case OP_WATCH:
        follow_watch(op, rest);
        return;
    case OP_COLLECTIVE:
        follow_collective(op, rest);
        return;
    case OP_LOCK:
        observe_rest(op, rest);
        if (op->lock.is_taken)
            take_step(op);
        return;
    case OP_FENCE:
    case OP_COMPLETE:
        observe_rest(op, rest);
        if (op->queue || op->request)
            take_step(op);
        return;
    case OP_HANDOVER:
    case OP_UNLOCK:
    case OP_POINTER:
    case OP_COLLECTIVE_DONE:
    case OP_MEMORY_SYNC:
    case OP_MEMORY_GIVEN:
    case OP_REQUEST_FREED:
    case OP_MATCH_SEEN:
    case OP_ALLOCATED:
    case OP_THREAD_CREATE:
        take_step(op);
        break;
    case OP_FREED:
        follow_release_of(this_pe->heap + op->block.offset, op->block.size, op->call);
        break;
    case OP_THREAD_END:
        /* For pthread_join. */
        release((const void *)pthread_self(), (struct call){0});
        checked_thread_stop();
        break;
    default:
        break;
    }
    observe_rest(op, rest);
}

static COLD void pass_by(struct op *op, const struct observer *const *rest)
{
    if (op->kind == OP_THREAD_START)
        checked_thread_start(op->thread);
    else if (op->kind == OP_COMBINER_RETURNED && this_checked_thread &&
             this_checked_thread->is_combining)
        this_checked_thread->holds_lock = this_checked_thread->is_combining = false;
    observe_rest(op, rest);
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    if (UNLIKELY(suspect_load) && this_checked_thread && !this_checked_thread->holds_lock)
        unwritten_follow_suspect(NULL, 0);
    if (op->kind == OP_THREAD_START ||
        (program_is_rebuilt() && this_checked_thread && !this_checked_thread->holds_lock))
        sent_pointers_note(op);
    /* A thread that stops while it reports a race is past checking. */
    if (UNLIKELY(!this_checked_thread || this_checked_thread->holds_lock))
        pass_by(op, rest);
    else if (op->is_symmetric && op->kind == OP_ATOMIC)
        follow_atomic(op, rest);
    else if (op->is_symmetric && (op->kind == OP_PUT || op->kind == OP_GET))
        follow_transfer(op, rest);
    else
        follow(op, rest);
}

/* Through shared memory, PEs may synchronize unseen. */
static bool rules_out_order(const struct piggyback *earlier, const struct piggyback *later)
{
    if (!earlier->order || pes_share_memory() || (later ? !later->order : !this_checked_thread))
        return false;
    struct clock present = {0}, past = {0};
    if (later) {
        snapshot_expand(snapshot_in(later->order), &present);
    } else {
        clock_join(&present, &detector_lock()->clock);
        detector_unlock();
    }
    snapshot_expand(snapshot_in(earlier->order), &past);
    bool is_news = clock_first_news(&present, &past, 0) < past.size;
    clock_clear(&present);
    clock_clear(&past);
    return is_news;
}

const struct observer race_observer = {open_detector, wrap, close_detector, NULL, rules_out_order};
