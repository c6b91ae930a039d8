#include "check/race/operations.h"

#include "check/arguments.h"
#include "check/race/flight.h"
#include "check/race/meeting.h"
#include "check/race/watcher.h"
#include "core/memory.h"

#include <string.h>

static ALWAYS_INLINE struct deed plain_deed(struct call call, struct region region, bool writes)
{
    return (struct deed){.call = call,
                         .target = -1,
                         .element_size = (uint16_t)region.element_size,
                         .manner = MANNER_PLAIN,
                         .writes = writes};
}

static ALWAYS_INLINE struct deed deed_in_flight(const struct op *op, struct region region,
                                                bool writes)
{
    struct deed deed = plain_deed(op->call, region, writes);
    deed.context = op->context->id;
    deed.target = op->peer;
    deed.outlives_call = true;
    return deed;
}

static ALWAYS_INLINE void touch(const struct deed *deed, struct region region)
{
    if (region.blocks == 1 && region.block_size <= WORD)
        watcher_touch_variable(watcher_access(deed), region.start, region.block_size);
    else if (region.blocks)
        watcher_touch(watcher_access(deed), region, NULL);
}

static ALWAYS_INLINE void touch_locally(struct call call, struct region region, bool writes)
{
    if (watcher_may_want(region)) {
        struct deed deed = plain_deed(call, region, writes);
        touch(&deed, region);
    }
}

static bool is_one_word(struct region region)
{
    size_t size = region.block_size;
    return region.blocks == 1 && (size == 2 || size == 4 || size == 8) &&
           (region.element_size == size || region.element_size == 1) &&
           (uintptr_t)region.start % size == 0;
}

static struct region variable_of(const struct atomic *atomic)
{
    return region_of(atomic->target, scalar_size(atomic->scalar), 1);
}

static ALWAYS_INLINE struct deed atomic_deed(const struct op *op, const struct atomic *atomic,
                                             bool is_signal)
{
    struct region variable = region_of(atomic->target, is_signal ? sizeof(uint64_t) : op->bytes, 1);
    struct deed deed = deed_in_flight(op, variable, atomic->action != ATOMIC_FETCH);
    deed.manner = !is_signal                      ? MANNER_ATOMIC
                  : atomic->action == ATOMIC_SWAP ? MANNER_SIGNAL_SET
                                                  : MANNER_SIGNAL_ADD;
    deed.scalar = (uint16_t)atomic->scalar;
    deed.domain = (uint16_t)op->context->domain;
    deed.is_remote = true;
    deed.is_fenceable = deed.follows_fence = deed.writes;
    return deed;
}

static void touch_before_signal(const struct op *op, struct deed deed, struct region region)
{
    detector_lock();
    struct access_record *access = watcher_new_access(&deed);
    flight_attach_signal(access, &op->transfer.signal);
    detector_unlock();
    watcher_touch(access, region, NULL);
}

static ALWAYS_INLINE void touch_for_put(const struct op *op, const struct deed *deed,
                                        struct region region)
{
    if (op->transfer.signal.target && region.blocks)
        touch_before_signal(op, *deed, region);
    else
        touch(deed, region);
}

static void record_put(const struct op *op)
{
    const struct atomic *signal = &op->transfer.signal;
    struct deed deed = deed_in_flight(op, op->transfer.local, false);
    deed.is_fenceable = true;
    if (op->is_nonblocking)
        touch_for_put(op, &deed, op->transfer.local);
    else
        touch_locally(op->call, op->transfer.local, false);

    deed.writes = deed.is_remote = deed.follows_fence = true;
    if (is_one_word(op->transfer.remote))
        deed.manner = MANNER_FLAG;
    touch_for_put(op, &deed, op->transfer.remote);
    if (signal->target) {
        deed = atomic_deed(op, signal, true);
        touch(&deed, variable_of(signal));
    }
}

static ALWAYS_INLINE struct deed result_deed(const struct op *op, struct region result)
{
    struct deed deed = deed_in_flight(op, result, true);
    if (is_one_word(result))
        deed.manner = MANNER_FLAG;
    return deed;
}

static void record_get(const struct op *op)
{
    struct deed deed = deed_in_flight(op, op->transfer.remote, false);
    deed.is_remote = true;
    deed.outlives_call = op->is_nonblocking;
    deed.follows_fence = !op->is_nonblocking;
    touch(&deed, op->transfer.remote);
    if (op->is_nonblocking) {
        deed = result_deed(op, op->transfer.local);
        touch(&deed, op->transfer.local);
    } else {
        touch_locally(op->call, op->transfer.local, true);
    }
}

void follow_transfer(struct op *op, const struct observer *const *rest)
{
    if (op->kind == OP_PUT)
        record_put(op);
    else
        record_get(op);
    observe_rest(op, rest);
}

/* What it fetches is acquired by the quiet that completes it. */
static __attribute__((noinline)) void record_nonblocking_fetch(const struct op *op)
{
    struct region result = region_of(op->amo.result, op->bytes, 1);
    struct deed deed = result_deed(op, result);
    deed.scalar = (uint16_t)op->amo.atomic.scalar;
    detector_lock();
    struct access_record *access = watcher_new_access(&deed);
    access->fetched = op->amo.atomic.target;
    detector_unlock();
    watcher_touch(access, result, NULL);
}

static ALWAYS_INLINE struct deed watch_deed(struct call call, enum scalar scalar)
{
    struct deed deed = plain_deed(call, region_of(NULL, scalar_size(scalar), 1), false);
    deed.manner = MANNER_WATCH;
    deed.scalar = (uint16_t)scalar;
    return deed;
}

static void follow_signal_fetch(struct op *op, const struct observer *const *rest)
{
    const struct atomic *signal = &op->amo.atomic;
    observe_rest(op, rest);
    watcher_see(signal->target, op->bytes, true, &signal->before);
    struct deed deed = watch_deed(op->call, signal->scalar);
    touch(&deed, variable_of(signal));
}

static void see_fetched(const struct op *op, struct access_record *access)
{
    const struct atomic *atomic = &op->amo.atomic;
    if (!has_tag_of(shadow_find((uintptr_t)atomic->target), access)) {
        watcher_see(atomic->target, op->bytes, false, &atomic->before);
    } else if (!crowd_is_heard_by(access)) {
        crowd_hear(detector_lock(), access);
        detector_unlock();
    }
}

void follow_atomic(struct op *op, const struct observer *const *rest)
{
    const struct atomic *atomic = &op->amo.atomic;
    if (op->amo.is_signal && op->amo.is_fetching) {
        follow_signal_fetch(op, rest);
        return;
    }
    bool waits = op->amo.is_fetching && !op->is_nonblocking;
    struct deed deed = atomic_deed(op, atomic, op->amo.is_signal);
    if (waits) {
        deed.outlives_call = deed.is_fenceable = false;
        deed.follows_fence = true;
    }
    if (op->amo.result)
        record_nonblocking_fetch(op);
    struct access_record *access = watcher_access(&deed);
    watcher_touch_variable(access, atomic->target, op->bytes);
    observe_rest(op, rest);
    if (waits)
        see_fetched(op, access);
}

static void see_watched(const struct op *op, size_t index, bool is_met)
{
    size_t size = scalar_size(op->watch.scalar);
    const char *variable = op->watch.variables.start + index * size;
    bool knows_value = is_met && (op->watch.met_count == 1);
    bool is_explained = watcher_see(variable, size, true, knows_value ? &op->watch.value : NULL);
    if (!is_met)
        return;
    struct strand *strand = detector_lock();
    strand_acquire(strand, variable); /* from a C11 atomic of the program's */
    strand_end_runs(strand);
    if (!is_explained)
        exposure_explain_wakeup(strand);
    detector_unlock();
    struct deed deed = watch_deed(op->call, op->watch.scalar);
    touch(&deed, region_of(variable, size, 1));
}

/* A test that fails has seen values too: programs wait for a condition to stop holding. */
void follow_watch(struct op *op, const struct observer *const *rest)
{
    observe_rest(op, rest);
    bool is_met = op->watch.met_count;
    if (is_met && op->watch.met) {
        for (size_t index = 0; index < op->watch.met_count; index++)
            see_watched(op, op->watch.met[index], true);
    } else {
        size_t count = op->watch.variables.block_size / scalar_size(op->watch.scalar);
        for (size_t index = 0; index < count; index++)
            if (!op->watch.excluded || !op->watch.excluded[index])
                see_watched(op, index, is_met);
    }
    if (is_met && op->watch.indices)
        touch_locally(op->call, region_of(op->watch.indices, sizeof(size_t), op->watch.met_count),
                      true);
}

static void touch_in_collective(const struct op *op, struct region region, bool writes,
                                const struct clock *known_to_writers)
{
    if (!region.blocks)
        return;
    struct deed deed = plain_deed(op->call, region, writes);
    deed.manner = MANNER_COLLECTIVE;
    detector_lock();
    struct access_record *access = watcher_new_access(&deed);
    detector_unlock();
    watcher_touch(access, region, known_to_writers);
}

/* A member's buffers are in use from its arrival until it leaves, which the others do not wait
 * for. Any member that sends to it may write its result and pSync as soon as that one arrives. */
static void touch_buffers(const struct op *op, struct attendance attendance)
{
    struct region source = op->collective.source, result = op->collective.result;
    struct clock common = {0};
    if (result.blocks || op->collective.sync.blocks) {
        clock_join(&common, &detector_lock()->clock);
        meeting_common_knowledge(attendance, &common);
        detector_unlock();
    }
    bool is_in_place = source.blocks && source.start == result.start;
    touch_in_collective(op, source, false, NULL);
    touch_in_collective(op, result, true, is_in_place ? NULL : &common);
    touch_in_collective(op, op->collective.sync, true, &common);
    clock_clear(&common);
}

void follow_collective(struct op *op, const struct observer *const *rest)
{
    struct attendance attendance = meeting_arrive(detector_lock(), op);
    detector_unlock();
    if (op->is_nonblocking) {
        op->collective.stamp->order = allocate(1, sizeof attendance);
        memcpy(op->collective.stamp->order, &attendance, sizeof attendance);
    }
    observe_rest(op, rest);
    if (op->is_nonblocking)
        return;
    if (!is_mpi_call(op->call))
        touch_buffers(op, attendance);
    meeting_leave(attendance, detector_lock());
    detector_unlock();
}

void follow_release_of(const void *start, size_t size, struct call call)
{
    struct deed deed = plain_deed(call, region_of(start, 1, size), true);
    bool has_past = false;
    for (uintptr_t from = (uintptr_t)start, end = from + size, to; from < end; from = to) {
        to = shadow_next_boundary(from, shadow_chunk_of(from) ? SHADOW_PAGE : CHUNK_SIZE, end);
        if (shadow_find(from)) {
            has_past = true;
            touch(&deed, region_of((const void *)from, 1, to - from));
        }
    }
    if (has_past) {
        detector_lock();
        shadow_clear((uintptr_t)start, size + WORD - 1);
        detector_unlock();
    }
}
