#include "check/race/buffers.h"

#include "check/race/frames.h"
#include "check/race/memory/touch.h"
#include "check/race/order/pending.h"
#include "check/race/order/window_order.h"
#include "check/race/report.h"

#include <sys/param.h>

/* A receive's count may be far more than any message, and its records would take half of that. */
enum { MOST_BYTES_JUDGED = 256 << 20 };

struct buffer_sweep {
    struct access_record *access;
    size_t bytes_left;
};

static void touch_piece(struct region region, void *context)
{
    struct buffer_sweep *sweep = context;
    if (!region.block_size || !sweep->bytes_left)
        return;
    struct region whole = region;
    whole.blocks = MIN(region.blocks, sweep->bytes_left / region.block_size);
    touch_region(sweep->access, whole, NULL);
    sweep->bytes_left -= whole.blocks * region.block_size;
    if (whole.blocks < region.blocks) {
        char *rest = region.start + (ptrdiff_t)whole.blocks * region.stride;
        touch_region(sweep->access, region_of(rest, 1, sweep->bytes_left), NULL);
        sweep->bytes_left = 0;
    }
}

static void touch_buffer(struct access_record *access, const struct buffer *buffer, size_t bytes)
{
    buffer_walk(buffer, touch_piece, &(struct buffer_sweep){access, MIN(bytes, MOST_BYTES_JUDGED)});
}

static struct access_record *record_apart(const struct op *op, struct access_kind *kind)
{
    kind->stack = checked_thread_stack(op->call);
    detector_lock();
    struct access_record *access = record_new(kind);
    if (op->request)
        pending_attach_request(access, op->request);
    if (op->kind == OP_ATOMIC && kind->role == ROLE_NBI_RESULT) {
        struct region span = region_span(op->amo.arrays->target.region);
        access->extras->fetched = span.start;
        access->extras->fetched_size = span.block_size;
    }
    detector_unlock();
    return access;
}

static void record_buffer(const struct op *op, const struct buffer *buffer, bool writes,
                          size_t bytes)
{
    const struct region *region = &buffer->region;
    if (!region->blocks || !bytes || (!op->is_nonblocking && !may_be_worth_checking(*region)))
        return;
    enum access_role role = op->is_nonblocking ? (writes ? ROLE_REQUEST_WRITE : ROLE_REQUEST_READ)
                            : op->kind == OP_COLLECTIVE
                                ? (writes ? ROLE_COLLECTIVE_WRITE : ROLE_COLLECTIVE_READ)
                                : (writes ? ROLE_WRITE : ROLE_READ);
    struct access_kind kind = kind_of_op(role, op, region->element_size);
    struct access_record *access = op->is_nonblocking ? record_apart(op, &kind) : record_for(kind);
    touch_buffer(access, buffer, bytes);
    if (op->is_nonblocking)
        frames_lend(access, region_span(*region).start);
}

void record_message(const struct op *op)
{
    if (op->kind == OP_SEND || (op->kind == OP_RECEIVE && op->is_nonblocking))
        record_buffer(op, &op->message.buffer, op->kind == OP_RECEIVE, SIZE_MAX);
    else if (op->kind == OP_RECEIVED && !op->is_nonblocking)
        record_buffer(op, &op->message.buffer, true, op->bytes);
}

void record_local_use(const struct op *op)
{
    record_buffer(op, &op->use.buffer, op->use.writes, SIZE_MAX);
}

void record_file_buffer(const struct op *op)
{
    record_buffer(op, &op->file.buffer, !op->file.writes, SIZE_MAX);
}

void record_collective_start(const struct op *op)
{
    record_buffer(op, &op->collective.source, false, SIZE_MAX);
    if (op->is_nonblocking)
        record_buffer(op, &op->collective.result, true, SIZE_MAX);
}

void record_collective_end(const struct op *op)
{
    record_buffer(op, &op->collective.result, true, SIZE_MAX);
}

static void add_size(struct region region, void *size)
{
    *(size_t *)size += region.blocks * region.block_size;
}

/* The side that is written may have room for more. */
static size_t bytes_moved(const struct op *op)
{
    if (op->kind == OP_GET || (op->kind == OP_ATOMIC && op->amo.is_fetching))
        return op->bytes;
    size_t size = 0;
    buffer_walk(op->kind == OP_PUT ? &op->transfer.local : &op->amo.arrays->operands, add_size,
                &size);
    return size;
}

static enum access_role role_in_window(const struct op_access *access)
{
    if (access->place != IN_PEER_MEMORY)
        return access->writes ? ROLE_NBI_RESULT : ROLE_NBI_SOURCE;
    if (access->is_atomic)
        return access->writes ? ROLE_UPDATE : ROLE_FETCH_NBI;
    return access->writes ? ROLE_PUT : ROLE_GET_NBI;
}

static uint8_t phase_of(const struct buffer *buffer, enum scalar scalar)
{
    size_t size = scalar_size(scalar);
    if (buffer->map || !size || (size_t)buffer->region.stride % size)
        return UNKNOWN_PHASE;
    return (uint8_t)((uintptr_t)buffer->region.start % size);
}

static void record_window_access(const struct op *op, const struct op_access *access, size_t bytes)
{
    const struct region *region = &access->buffer.region;
    struct access_kind kind = kind_of_op(role_in_window(access), op, region->element_size);
    kind.ends_locally = access->end == ENDS_ON_LOCAL_COMPLETION;
    kind.is_one_element =
        bytes <= WORD && (region->element_size == 1 || bytes == kind.element_size);
    if (access->is_atomic) {
        kind.action = (uint8_t)op->amo.atomic.action;
        kind.phase = phase_of(&access->buffer, op->amo.atomic.scalar);
    }
    bool is_apart = (op->request && kind.ends_locally) ||
                    (op->kind == OP_ATOMIC && kind.role == ROLE_NBI_RESULT);
    struct access_record *record = is_apart ? record_apart(op, &kind) : record_for(kind);
    if (access->place == IN_PEER_MEMORY) {
        struct agent *agent = detector_lock();
        const struct exposure *gone = exposure_abandoned_at(op->peer, region->start);
        if (gone)
            race_note_abandoned(gone, record->kind);
        if (access->writes)
            window_order_write(agent, op->peer);
        if (access->writes && is_apart)
            agent_tick_unless_repeated(agent,
                                       (struct release){0, op->call, op->peer, kind.context});
        detector_unlock();
    }
    touch_buffer(record, &access->buffer, bytes);
    if (access->place != IN_PEER_MEMORY)
        frames_lend(record, region_span(*region).start);
}

static bool is_result(const struct op_access *access)
{
    return access->place != IN_PEER_MEMORY && access->writes;
}

/* The result comes last, or another thread's flush could complete it before it has been read. */
void follow_window_access(struct op *op, const struct observer *const *rest)
{
    struct op_access accesses[MOST_ACCESSES];
    size_t count = op_list_accesses(op, accesses), bytes = bytes_moved(op);
    for (size_t index = count; index--;)
        if (!is_result(&accesses[index]))
            record_window_access(op, &accesses[index], bytes);
    observe_rest(op, rest);
    for (size_t index = 0; index < count; index++)
        if (is_result(&accesses[index]))
            record_window_access(op, &accesses[index], bytes);
}

static bool has_read_flag; /* in the present completion */

static void see_results(const struct access_record *access)
{
    if (extras_of(access)->fetched)
        see_fetched_values(access);
    has_read_flag |= access->kind.role == ROLE_NBI_RESULT && access->kind.is_of_mpi &&
                     (extras_of(access)->fetched || access->kind.is_one_element);
}

static void see_nothing(const struct access_record *access)
{
    (void)access;
}

void follow_completion(struct agent *agent, const struct op *op)
{
    has_read_flag = false;
    if (op->request)
        pending_complete_request(agent, op, op->kind == OP_COMPLETE ? see_results : see_nothing);
    else
        pending_quiet(agent, op, see_results);
    if (op->is_symmetric || !op->queue)
        return;
    /* Another thread's completion may have covered this one's fetches, so it passes on what it
     * learns. The queue's first bytes serve as the key. */
    if (has_read_flag) {
        window_order_read(agent);
        agent_publish(agent, op->queue);
    }
    agent_acquire(agent, op->queue);
    /* Whoever has heard only of what came before must not seem to know of the next release. */
    agent_tick(agent, (struct call){0});
}
