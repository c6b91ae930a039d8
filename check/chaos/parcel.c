#include "check/chaos/parcel.h"

#include "check/chaos/dice.h"
#include "core/findings/blame.h"
#include "core/job/job.h"
#include "core/kernels/copy.h"
#include "core/memory.h"

size_t parcel_copy_size(const struct op *op)
{
    return op->kind == OP_PUT && !op->is_nonblocking ? op->bytes : 0;
}

static void copy_source(struct parcel *parcel)
{
    struct region *source = &parcel->op.transfer.local;
    ptrdiff_t packed = (ptrdiff_t)source->block_size;
    copy_strided(parcel->copy, packed, source->start, source->stride, source->block_size,
                 source->blocks);
    source->start = parcel->copy;
    source->stride = packed;
}

struct parcel *parcel_create(const struct op *op)
{
    size_t copy_size = parcel_copy_size(op);
    struct parcel *parcel = reallocate(NULL, 1, sizeof *parcel + copy_size);
    *parcel = (struct parcel){.op = *op,
                              .context = op->context->id,
                              .pe = this_pe->number,
                              .thread = this_thread->id,
                              .obeys_fences = op->kind != OP_GET,
                              .orders_stores = op->context->orders_stores,
                              .fenced_before = NOT_FENCED,
                              .copy_size = copy_size};
    if (copy_size)
        copy_source(parcel);
    return parcel;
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
    struct op end = *put;
    end.transfer.signal.target = NULL;
    bool is_front = dice_one_in(4);
    struct op *front = is_front ? &end : put, *back = is_front ? put : &end;
    size_t front_pieces = 1 + dice_below(pieces - 1), grain = grain_of(put->transfer.remote);
    cut(&front->transfer.local, &back->transfer.local, front_pieces, grain);
    cut(&front->transfer.remote, &back->transfer.remote, front_pieces, grain);
    end.perform(&end);
}

static void perform_reply(struct op *op)
{
    copy_bytes(op->amo.result, &op->amo.atomic.before, op->bytes);
}

static void deliver_without_reply(struct parcel *parcel)
{
    struct op *op = &parcel->op;
    void *result = op->amo.result;
    op->amo.result = NULL;
    op->perform(op);
    op->amo.result = result;
    op->perform = perform_reply;
    parcel->obeys_fences = false;
}

static bool advance(struct parcel *parcel)
{
    struct op *op = &parcel->op;
    if (op->kind == OP_ATOMIC && op->amo.result && op->perform != perform_reply) {
        deliver_without_reply(parcel);
        return false;
    }
    size_t pieces = op->kind == OP_PUT && !parcel->is_torn ? count_pieces(op->transfer.remote) : 1;
    if (pieces > 1) {
        parcel->is_torn = true;
        deliver_one_end(op, pieces);
        return false;
    }
    op->perform(op);
    return true;
}

/* Only nonblocking operations still use the program's buffer, and those are contiguous. */
static void list_local_buffer(const void *context, struct blame *blame)
{
    const struct parcel *parcel = context;
    const struct op *op = &parcel->op;
    struct region local =
        op->kind == OP_ATOMIC ? region_of(op->amo.result, op->bytes, 1) : op->transfer.local;
    const char *role = op->kind == OP_PUT   ? "source"
                       : op->kind == OP_GET ? "destination"
                                            : "fetch buffer";
    if (op->is_nonblocking)
        blame_consider(blame, (struct passed_buffer){parcel->pe, op->call, role, local.start,
                                                     local.block_size});
}

bool parcel_advance(struct parcel *parcel)
{
    begin_using_buffers(list_local_buffer, parcel);
    bool is_done = advance(parcel);
    end_using_buffers();
    return is_done;
}
