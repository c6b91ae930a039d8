#include "schedule/pending_op.h"

#include "core/findings/blame.h"
#include "core/job/job.h"
#include "core/kernels/copy.h"
#include "core/memory.h"
#include "schedule/decisions.h"

#include <stdlib.h>

enum { LARGEST_COPY = 8 << 20, MOST_BYTES_COPIED = 32 << 20 };

static _Atomic size_t bytes_copied; /* or set aside for a copy */

static bool has_room_for_copy(const struct op *op)
{
    return op->bytes <= LARGEST_COPY && bytes_copied + op->bytes <= MOST_BYTES_COPIED;
}

bool pending_op_reads_next(const struct pending_op *pending)
{
    return pending->op.copy_source && !pending->copy;
}

static void read_source(struct pending_op *pending)
{
    pending->copy = pending->op.copy_source(&pending->op);
}

struct pending_op *pending_op_create(const struct op *op)
{
    bool will_copy = op->copy_source && has_room_for_copy(op);
    if (op->copy_source && !will_copy && !op->is_nonblocking)
        return NULL;
    struct pending_op *pending = reallocate(NULL, 1, sizeof *pending);
    *pending = (struct pending_op){.op = *op,
                                   .pe = this_pe->number,
                                   .thread = this_thread->id,
                                   .fenced_before = NOT_FENCED,
                                   .obeys_fences = op->queue && op->kind != OP_GET};
    if (op->queue) {
        pending->queue = *op->queue;
        pending->op.queue = &pending->queue;
    }
    if (will_copy)
        bytes_copied += op->bytes;
    else
        pending->op.copy_source = NULL;
    if (will_copy && !op->is_nonblocking)
        read_source(pending);
    return pending;
}

void pending_op_destroy(struct pending_op *pending)
{
    if (pending->op.copy_source)
        bytes_copied -= pending->op.bytes;
    free(pending->copy);
    free(pending);
}

bool pending_op_uses_buffers(const struct pending_op *pending)
{
    return !pending->copy && (pending->op.is_nonblocking || pending->op.request);
}

/* The size of the pieces that a contiguous put is never torn within. Untyped bytes keep aligned
 * words whole, since a program may be waiting on one. */
static size_t grain_of(struct region target)
{
    if (target.element_size > 1)
        return target.element_size;
    return (uintptr_t)target.start % sizeof(long) ? target.block_size : sizeof(long);
}

static size_t count_pieces(struct region target)
{
    if (target.blocks == 1)
        return target.block_size / grain_of(target);
    /* Where blocks overlap, the last must win. */
    return target.stride >= (ptrdiff_t)target.block_size ? target.blocks : 1;
}

/* Leaves the first pieces in front, and the others in back. Both start out as the whole. */
static void cut(struct region *front, struct region *back, size_t pieces, size_t grain)
{
    if (front->blocks == 1) {
        front->block_size = pieces * grain;
        back->start += front->block_size;
        back->block_size -= front->block_size;
    } else {
        front->blocks = pieces;
        back->start += (ptrdiff_t)pieces * back->stride;
        back->blocks -= pieces;
    }
}

/* The signal stays with the end that is left. */
static void deliver_one_end(struct op *put, size_t pieces)
{
    struct region *local = &put->transfer.local.region, *remote = &put->transfer.remote.region;
    struct region from = *local, to = *remote;
    bool is_front = decide_among(CHOICE_OF_END, 2);
    size_t front_pieces = 1 + decide_among(CHOICE_OF_CUT, pieces - 1), grain = grain_of(to);
    cut(is_front ? &from : local, is_front ? local : &from, front_pieces, grain);
    cut(is_front ? &to : remote, is_front ? remote : &to, front_pieces, grain);
    if (to.blocks == 1)
        copy_bytes(to.start, from.start, to.block_size);
    else
        copy_strided(to.start, to.stride, from.start, from.stride, to.block_size, to.blocks);
    bell_ring_lightly(&job.pes[put->peer].bell);
}

static void perform_reply(struct op *op)
{
    copy_bytes(op->amo.result, &op->amo.atomic.before, op->bytes);
}

static void deliver_without_reply(struct pending_op *pending)
{
    struct op *op = &pending->op;
    void *result = op->amo.result;
    op->amo.result = NULL;
    op->perform(op);
    op->amo.result = result;
    op->perform = perform_reply;
    pending->obeys_fences = false;
}

static size_t pieces_to_tear(const struct pending_op *pending)
{
    const struct op *op = &pending->op;
    return op->kind == OP_PUT && op->transfer.is_divisible && !pending->is_torn
               ? count_pieces(op->transfer.remote.region)
               : 1;
}

static bool advance(struct pending_op *pending)
{
    struct op *op = &pending->op;
    if (pending_op_reads_next(pending)) {
        read_source(pending);
    } else if (op->kind == OP_ATOMIC && op->amo.result && op->perform != perform_reply) {
        deliver_without_reply(pending);
    } else if (pieces_to_tear(pending) > 1) {
        deliver_one_end(op, pieces_to_tear(pending));
        pending->is_torn = true;
    } else {
        op->perform(op);
        return true;
    }
    return false;
}

static void list_local_buffers(const void *context, struct blame *blame)
{
    const struct pending_op *pending = context;
    struct op_access accesses[MOST_ACCESSES];
    size_t count = pending_op_uses_buffers(pending) ? op_list_accesses(&pending->op, accesses) : 0;
    for (const struct op_access *access = accesses; access < accesses + count; access++) {
        struct region span = region_span(access->buffer.region);
        if (access->place == IN_LOCAL_BUFFER)
            blame_consider(blame,
                           (struct passed_buffer){pending->pe, pending->op.call, access->role,
                                                  span.start, span.block_size});
    }
}

bool pending_op_advance(struct pending_op *pending)
{
    begin_using_buffers(list_local_buffers, pending);
    bool is_done = advance(pending);
    end_using_buffers();
    return is_done;
}
