#include "shmem/operations/atomic.h"

#include "core/findings/translate.h"
#include "core/job/observer.h"
#include "core/kernels/copy.h"

static void perform_atomic(struct op *op)
{
    struct atomic *atomic = &op->amo.atomic;
    apply_atomic(atomic);
    if (op->amo.result)
        copy_bytes(op->amo.result, &atomic->before, op->bytes);
    if (atomic->action != ATOMIC_FETCH)
        bell_ring_lightly(&job.pes[op->peer].bell);
}

uint64_t atomic_slowly(struct call call, shmem_ctx_t ctx, struct atomic_routine routine,
                       const void *dest, uint64_t operand, uint64_t expected, int pe, void *result)
{
    struct team_context *context = valid_context(call, ctx);
    struct op op;
    begin_op(&op, OP_ATOMIC, call, perform_atomic);
    op.peer = valid_pe(call, context->team, pe);
    op.queue = &context->context;
    op.bytes = atomic_size(routine.scalar);
    op.is_nonblocking = routine.form == FETCHING_NBI;
    op.amo.is_signal = routine.form == SIGNALING || routine.form == SIGNAL_FETCHING;
    op.amo.is_fetching = routine.form != UPDATING && routine.form != SIGNALING;
    op.amo.result = result;
    op.amo.arrays = NULL;

    bool only_reads = routine.action == ATOMIC_FETCH;
    const char *role = op.amo.is_signal ? "signal" : only_reads ? "source" : "destination";
    char *target =
        translate(call, role, dest, op.bytes, op.peer, only_reads ? ACCESS_READ : ACCESS_WRITE);
    if (!only_reads)
        os_prefetch_to_write(target);
    op.amo.atomic = (struct atomic){routine.action, routine.scalar, target, operand, expected, 0};
    if (op.is_nonblocking)
        require_pointer(call, "fetch buffer", result);

    observe(&op);
    if (op.amo.is_fetching && !op.is_nonblocking)
        poll_fetched(target, op.amo.atomic.before);
    return op.amo.atomic.before;
}

void update_slowly(struct call call, shmem_ctx_t ctx, struct atomic_routine routine,
                   const void *dest, uint64_t operand, int pe)
{
    struct team_context *context = valid_context(call, ctx);
    struct update update = {call,
                            &context->context,
                            &this_pe->shmem->threading,
                            valid_pe(call, context->team, pe),
                            dest,
                            .bytes = atomic_size(routine.scalar)};
    struct pe *peer = &job.pes[update.peer];
    char *word = translate_quickly(dest, update.bytes, peer);
    /* The checks read it first, and it would otherwise come from another core twice. */
    os_prefetch_to_write(update.target = word);
    if (LIKELY(word && observers_pass && observers_pass(&update))) {
        before_synchronizing();
        apply_atomic(&(struct atomic){routine.action, routine.scalar, word, operand, 0, 0});
        bell_ring_lightly(&peer->bell);
    } else {
        atomic_slowly(update.call, ctx, routine, dest, operand, 0, pe, NULL);
    }
}

uint64_t conclude_fetching_update(struct target target, uint64_t before)
{
    bell_ring_lightly(&target.pe->bell);
    return poll_fetched(target.address, before);
}

void atomic_nbi(struct call call, shmem_ctx_t ctx, struct atomic_routine routine, const void *dest,
                uint64_t operand, uint64_t expected, int pe, void *result)
{
    size_t size = atomic_size(routine.scalar);
    struct target target = reach_directly(ctx, dest, size, pe);
    if (target.address && result) {
        uint64_t before = apply_directly(routine, target, operand, expected);
        copy_bytes(result, &before, size);
    } else {
        atomic_slowly(call, ctx, routine, dest, operand, expected, pe, result);
    }
}
