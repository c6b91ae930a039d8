#include "check/race/operations.h"

#include "check/race/buffers.h"
#include "check/race/frames.h"
#include "check/race/memory/exposure.h"
#include "check/race/memory/touch.h"
#include "check/race/order/collective_order.h"
#include "check/race/order/pending.h"
#include "check/race/report.h"

static COLD struct access_record *make_record(const struct op *op, enum access_role role,
                                              size_t element_size)
{
    return record_for(kind_of_op(role, op, element_size));
}

static ALWAYS_INLINE struct access_record *record_of(const struct op *op, enum access_role role,
                                                     size_t element_size)
{
    struct access_record *access =
        role == ROLE_GET ? record_recall(role, op->call, op->queue->id, ANY_TARGET) : NULL;
    if (!access)
        access = role_has_target(role) ? record_recall(role, op->call, op->queue->id, op->peer)
                                       : record_recall(role, op->call, 0, -1);
    return LIKELY(access) ? access : make_record(op, role, element_size);
}

static ALWAYS_INLINE void touch(const struct op *op, enum access_role role,
                                const struct region *region)
{
    if (!region->blocks)
        return;
    struct access_record *access = record_of(op, role, region->element_size);
    if (region->blocks == 1 && region->block_size <= WORD)
        touch_variable(access, region->start, region->block_size);
    else
        touch_region(access, *region, NULL);
}

static void touch_until_complete(const struct op *op, enum access_role role,
                                 const struct region *region)
{
    touch(op, role, region);
    if (region->blocks && is_on_own_stack(region->start))
        frames_lend(record_of(op, role, region->element_size), region->start);
}

static ALWAYS_INLINE void touch_locally(const struct op *op, enum access_role role,
                                        const struct region *region)
{
    if (may_be_worth_checking(*region))
        touch(op, role, region);
}

static void touch_variable_as(const struct op *op, enum access_role role, const char *variable,
                              size_t size)
{
    touch_variable(record_of(op, role, size), variable, size);
}

/* With a record that no other call shares: a signal's put, a nonblocking fetch, a collective. */
static void touch_apart(const struct op *op, enum access_role role, const struct region *region,
                        const struct clock *known_to_writers)
{
    if (!region->blocks)
        return;
    struct access_kind kind = kind_of_op(role, op, region->element_size);
    kind.stack = checked_thread_stack(op->call);
    detector_lock();
    struct access_record *access = record_new(&kind);
    if (op->kind == OP_PUT)
        pending_attach_signal(access, &op->transfer.signal);
    if (op->kind == OP_ATOMIC) {
        access->extras->fetched = op->amo.atomic.target;
        access->extras->fetched_size = op->bytes;
    }
    detector_unlock();
    touch_region(access, *region, known_to_writers);
    if (op->kind == OP_ATOMIC)
        frames_lend(access, region->start);
}

static bool is_one_word(const struct region *region)
{
    size_t size = region->block_size;
    return region->blocks == 1 && (size == 2 || size == 4 || size == 8) &&
           (region->element_size == size || region->element_size == 1) &&
           !((uintptr_t)region->start & (size - 1));
}

static enum access_role role_of_signal(const struct atomic *signal)
{
    return signal->action == ATOMIC_SWAP ? ROLE_SIGNAL_SET : ROLE_SIGNAL_ADD;
}

static void record_put_with_signal(const struct op *op, enum access_role role)
{
    const struct atomic *signal = &op->transfer.signal;
    if (op->is_nonblocking)
        touch_apart(op, ROLE_NBI_SOURCE, &op->transfer.local.region, NULL);
    touch_apart(op, role, &op->transfer.remote.region, NULL);
    touch_variable_as(op, role_of_signal(signal), signal->target, sizeof(uint64_t));
}

static void record_put(const struct op *op)
{
    enum access_role role = is_one_word(&op->transfer.remote.region) ? ROLE_PUT_WORD : ROLE_PUT;
    if (!op->is_nonblocking)
        touch_locally(op, ROLE_READ, &op->transfer.local.region);
    if (op->transfer.signal.target) {
        record_put_with_signal(op, role);
        return;
    }
    if (op->is_nonblocking)
        touch_until_complete(op, ROLE_NBI_SOURCE, &op->transfer.local.region);
    touch(op, role, &op->transfer.remote.region);
}

static void record_get(const struct op *op)
{
    const struct region *result = &op->transfer.local.region;
    if (op->is_nonblocking) {
        touch(op, ROLE_GET_NBI, &op->transfer.remote.region);
        touch_until_complete(op, is_one_word(result) ? ROLE_NBI_RESULT_WORD : ROLE_NBI_RESULT,
                             result);
    } else {
        touch(op, ROLE_GET, &op->transfer.remote.region);
        touch_locally(op, ROLE_WRITE, result);
    }
}

void follow_transfer(struct op *op, const struct observer *const *rest)
{
    if (op->kind == OP_PUT)
        record_put(op);
    else
        record_get(op);
    /* A flag is put with a plain store. This pairs with the load of the wait that sees it. */
    atomic_thread_fence(memory_order_release);
    observe_rest(op, rest);
}

/* What it fetches is acquired by the quiet that completes it. */
static NOINLINE void record_fetch_buffer(const struct op *op)
{
    struct region result = region_of(op->amo.result, op->bytes, 1);
    touch_apart(op, ROLE_NBI_RESULT_WORD, &result, NULL);
}

static void follow_signal_fetch(struct op *op, const struct observer *const *rest)
{
    const struct atomic *signal = &op->amo.atomic;
    observe_rest(op, rest);
    see_variable(signal->target, op->bytes, true, &signal->before);
    touch_variable_as(op, ROLE_WATCH, signal->target, op->bytes);
}

static enum access_role role_of_atomic(const struct op *op)
{
    if (op->amo.is_signal)
        return op->amo.is_fetching ? ROLE_WATCH : role_of_signal(&op->amo.atomic);
    if (op->amo.atomic.action == ATOMIC_FETCH)
        return op->is_nonblocking ? ROLE_FETCH_NBI : ROLE_FETCH;
    return op->amo.is_fetching && !op->is_nonblocking ? ROLE_FETCH_AND_UPDATE : ROLE_UPDATE;
}

static void see_fetched(const struct op *op, struct access_record *access)
{
    const struct atomic *atomic = &op->amo.atomic;
    if (!has_tag_of((uintptr_t)atomic->target, access)) {
        see_variable(atomic->target, op->bytes, false, &atomic->before);
    } else if (!coalescing_is_heard_by(access)) {
        coalescing_hear(detector_lock(), access);
        detector_unlock();
    }
}

void follow_atomic(struct op *op, const struct observer *const *rest)
{
    enum access_role role = role_of_atomic(op);
    if (role == ROLE_WATCH) {
        follow_signal_fetch(op, rest);
        return;
    }
    if (op->amo.result)
        record_fetch_buffer(op);
    struct access_record *access = record_of(op, role, op->bytes);
    touch_variable(access, op->amo.atomic.target, op->bytes);
    observe_rest(op, rest);
    if (role == ROLE_FETCH || role == ROLE_FETCH_AND_UPDATE)
        see_fetched(op, access);
}

static void see_watched(const struct op *op, size_t index, bool is_met)
{
    size_t size = scalar_size(op->watch.scalar);
    const char *variable = op->watch.variables.start + index * size;
    bool knows_value = is_met && (op->watch.met_count == 1);
    bool is_explained = see_variable(variable, size, true, knows_value ? &op->watch.value : NULL);
    if (!is_met)
        return;
    struct agent *agent = detector_lock();
    agent_acquire(agent, variable); /* from a C11 atomic of the program's */
    agent_end_runs(agent);
    if (!is_explained)
        direct_access_explain_wakeup(agent);
    detector_unlock();
    touch_variable_as(op, ROLE_WATCH, variable, size);
}

/* A test that fails has seen values too: programs wait for a condition to stop holding. */
void follow_watch(struct op *op, const struct observer *const *rest)
{
    observe_rest(op, rest);
    bool is_met = op->watch.met_count;
    if (is_met && op->watch.met) {
        for (size_t index = 0; index < op->watch.met_count; index++)
            see_watched(op, op->watch.met[index], true);
    } else if (!is_met && !op->watch.met) {
        see_watched(op, op->watch.unmet, false);
    } else {
        size_t count = op->watch.variables.block_size / scalar_size(op->watch.scalar);
        for (size_t index = 0; index < count; index++)
            if (!op->watch.excluded || !op->watch.excluded[index])
                see_watched(op, index, is_met);
    }
    struct region indices = region_of(op->watch.indices, sizeof(size_t), op->watch.met_count);
    if (indices.start)
        touch_locally(op, ROLE_WRITE, &indices);
}

/* A member's buffers are in use from its arrival until it leaves, which the others do not wait
 * for. Any member that sends to it may write its result and pSync as soon as that one arrives. */
static void touch_buffers(const struct op *op, struct participant participant)
{
    struct region source = op->collective.source.region, result = op->collective.result.region;
    struct clock common = {0};
    if (result.blocks || op->collective.sync.blocks) {
        clock_join(&common, &detector_lock()->clock);
        collective_order_common(participant, &common);
        detector_unlock();
    }
    bool is_in_place = source.blocks && source.start == result.start;
    touch_apart(op, ROLE_COLLECTIVE_READ, &source, NULL);
    touch_apart(op, ROLE_COLLECTIVE_WRITE, &result, is_in_place ? NULL : &common);
    touch_apart(op, ROLE_COLLECTIVE_WRITE, &op->collective.sync, &common);
    clock_clear(&common);
}

void follow_collective(struct op *op, const struct observer *const *rest)
{
    struct participant participant = collective_order_arrive(detector_lock(), op);
    detector_unlock();
    if (!op->is_symmetric)
        record_collective_start(op);
    if (op->is_nonblocking)
        op->collective.piggyback->order = participant_as_passenger(participant);
    observe_rest(op, rest);
    if (op->is_nonblocking)
        return;
    if (op->is_symmetric)
        touch_buffers(op, participant);
    collective_order_leave(participant, detector_lock());
    races_settle_possible_polls(this_pe->number);
    detector_unlock();
    if (!op->is_symmetric)
        record_collective_end(op);
}

void follow_release_of(const void *start, size_t size, struct call call)
{
    struct access_kind kind = kind_of_call(ROLE_WRITE, call);
    bool has_past = false;
    for (uintptr_t from = (uintptr_t)start, end = from + size, to; from < end; from = to) {
        to = shadow_next_boundary(from, shadow_chunk_of(from) ? SHADOW_PAGE : CHUNK_SIZE, end);
        if (shadow_find(from)) {
            has_past = true;
            touch_region(record_for(kind), region_of((const void *)from, 1, to - from), NULL);
        }
    }
    if (!has_past && !shadow_may_be_exposed((uintptr_t)start))
        return;
    detector_lock();
    shadow_clear((uintptr_t)start, size + WORD - 1);
    size_t exposed = exposure_size_within(start, size);
    detector_unlock();
    if (exposed)
        touch_region(record_for(kind_of_call(ROLE_FREED, call)), region_of(start, 1, exposed),
                     NULL);
}
