#include "shmem/operations/transfer.h"

#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "shmem/operations/atomic.h"

static void copy_region(struct region to, struct region from)
{
    if (to.blocks == 1)
        copy_bytes(to.start, from.start, to.block_size);
    else if (to.blocks)
        copy_strided(to.start, to.stride, from.start, from.stride, to.block_size, to.blocks);
}

static void perform_put(struct op *op)
{
    copy_region(op->transfer.remote.region, op->transfer.local.region);
    if (op->transfer.signal.target)
        apply_atomic(&op->transfer.signal);
    bell_ring_lightly(&job.pes[op->peer].bell);
}

static void *copy_source(struct op *op)
{
    struct region *source = &op->transfer.local.region, packed = *source;
    packed.start = reallocate(NULL, op->bytes, 1);
    packed.stride = (ptrdiff_t)packed.block_size;
    copy_region(packed, *source);
    *source = packed;
    return packed.start;
}

static void perform_get(struct op *op)
{
    copy_region(op->transfer.local.region, op->transfer.remote.region);
    complete_get();
}

/* The slow path: checks every argument and writes the operation down. */
static ALWAYS_INLINE void check_transfer(struct op *op, struct call call, shmem_ctx_t ctx,
                                         void *dest, const void *source,
                                         const struct layout *layout, int pe,
                                         enum transfer_kind kind)
{
    struct team_context *context = valid_context(call, ctx);
    bool puts = is_put(kind);
    begin_op(op, puts ? OP_PUT : OP_GET, call, puts ? perform_put : perform_get);
    op->peer = valid_pe(call, context->team, pe);
    op->queue = &context->context;
    op->is_nonblocking = kind == PUT_NBI || kind == GET_NBI;

    struct region to = layout_region(call, layout, dest, layout->dest_stride);
    struct region from = layout_region(call, layout, source, layout->source_stride);
    op->bytes = to.block_size * to.blocks;
    op->transfer.local.region = puts ? from : to;
    op->transfer.remote.region =
        puts ? translate_region(call, "destination", to, op->peer, ACCESS_WRITE)
             : translate_region(call, "source", from, op->peer, ACCESS_READ);
    if (op->bytes)
        require_pointer(call, puts ? "source" : "destination", op->transfer.local.region.start);
    op->transfer.local.map = op->transfer.remote.map = NULL;
    op->transfer.signal = (struct atomic){0};
    op->transfer.is_divisible = true;
    if (kind == PUT && op->bytes)
        op->copy_source = copy_source;
}

static NOINLINE void transfer_slowly(struct call call, shmem_ctx_t ctx, void *dest,
                                     const void *source, size_t element_size, size_t elements,
                                     int pe, enum transfer_kind kind)
{
    struct layout layout = contiguous_layout(element_size, elements);
    struct op op;
    check_transfer(&op, call, ctx, dest, source, &layout, pe, kind);
    observe(&op);
    if (!is_put(kind))
        poll_copied(op.transfer.remote.region.start, op.bytes);
}

void transfer(struct call call, shmem_ctx_t ctx, void *dest, const void *source, size_t elements,
              size_t element_size, int pe, enum transfer_kind kind)
{
    size_t bytes;
    struct target target = {0};
    if (LIKELY(!__builtin_mul_overflow(elements, element_size, &bytes) && dest && source))
        target = reach_directly(ctx, is_put(kind) ? dest : source, bytes, pe);
    if (UNLIKELY(!target.address)) {
        transfer_slowly(call, ctx, dest, source, element_size, elements, pe, kind);
    } else if (is_put(kind)) {
        copy_bytes(target.address, source, bytes);
        bell_ring_lightly(&target.pe->bell);
    } else {
        copy_bytes(dest, target.address, bytes);
        complete_get();
        poll_copied(target.address, bytes);
    }
}

static NOINLINE void transfer_strided_slowly(struct call call, shmem_ctx_t ctx, void *dest,
                                             const void *source, const struct layout *layout,
                                             int pe, enum transfer_kind kind)
{
    struct op op;
    check_transfer(&op, call, ctx, dest, source, layout, pe, kind);
    check_strides(call, layout);
    observe(&op);
}

/* Whether the strides are proper and every number is too small for a product to overflow. */
static bool is_plain(const struct layout *layout)
{
    size_t dest_stride = (size_t)layout->dest_stride, source_stride = (size_t)layout->source_stride;
    size_t block = layout->block_elements;
    return (dest_stride | source_stride | layout->blocks) < (size_t)1 << 28 && layout->blocks &&
           block && dest_stride >= block && source_stride >= block;
}

void transfer_strided(struct call call, shmem_ctx_t ctx, void *dest, const void *source,
                      const struct layout *layout, int pe, enum transfer_kind kind)
{
    if (LIKELY(is_plain(layout) && dest && source)) {
        ptrdiff_t size = (ptrdiff_t)layout->element_size;
        ptrdiff_t to_stride = layout->dest_stride * size,
                  from_stride = layout->source_stride * size;
        size_t block_size = layout->block_elements * layout->element_size;
        bool puts = is_put(kind);
        size_t length =
            (layout->blocks - 1) * (size_t)(puts ? to_stride : from_stride) + block_size;
        struct target target = reach_directly(ctx, puts ? dest : source, length, pe);
        if (LIKELY(target.address)) {
            copy_strided(puts ? target.address : dest, to_stride, puts ? source : target.address,
                         from_stride, block_size, layout->blocks);
            if (puts)
                bell_ring_lightly(&target.pe->bell);
            else
                complete_get();
            return;
        }
    }
    transfer_strided_slowly(call, ctx, dest, source, layout, pe, kind);
}

static bool is_signal_operator(int sig_op)
{
    return sig_op == SHMEM_SIGNAL_SET || sig_op == SHMEM_SIGNAL_ADD;
}

static struct atomic atomic_of(struct signal_update signal, char *target)
{
    return (struct atomic){.action = signal.sig_op == SHMEM_SIGNAL_SET ? ATOMIC_SWAP : ATOMIC_ADD,
                           .scalar = SCALAR_UINT64,
                           .target = target,
                           .operand = signal.value};
}

void transfer_with_signal(struct call call, shmem_ctx_t ctx, void *dest, const void *source,
                          size_t elements, size_t element_size, int pe, enum transfer_kind kind,
                          struct signal_update signal)
{
    size_t bytes;
    if (LIKELY(!__builtin_mul_overflow(elements, element_size, &bytes) && dest && source &&
               is_signal_operator(signal.sig_op))) {
        struct target data = reach_directly(ctx, dest, bytes, pe);
        struct target word = reach_directly(ctx, signal.address, sizeof(uint64_t), pe);
        if (LIKELY(data.address && word.address)) {
            struct atomic update = atomic_of(signal, word.address);
            copy_bytes(data.address, source, bytes);
            apply_atomic(&update);
            bell_ring_lightly(&data.pe->bell);
            return;
        }
    }
    struct layout layout = contiguous_layout(element_size, elements);
    struct op op;
    check_transfer(&op, call, ctx, dest, source, &layout, pe, kind);
    if (!is_signal_operator(signal.sig_op))
        fail(call, FINDING_BAD_ARGUMENT, "pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
             "%s is given %d, which is not a signal operator", call.routine, signal.sig_op);
    op.transfer.signal = atomic_of(
        signal, translate(call, "signal", signal.address, sizeof(uint64_t), op.peer, ACCESS_WRITE));
    observe(&op);
}

void put_element_slowly(struct call call, shmem_ctx_t ctx, void *dest, struct element value,
                        size_t size, int pe)
{
    _Alignas(max_align_t) struct element aligned = value;
    transfer_slowly(call, ctx, dest, &aligned, size, 1, pe, PUT);
}

struct element get_element_slowly(struct call call, shmem_ctx_t ctx, const void *source,
                                  size_t size, int pe)
{
    _Alignas(max_align_t) struct element value = {{0}};
    transfer_slowly(call, ctx, &value, source, size, 1, pe, GET);
    return value;
}
