/* Memory ordering. Every operation is complete when it returns, so only the processor's own
 * reordering is left to prevent: a fence orders stores, and a quiet also keeps later loads back. */
#include "shmem/ordering.h"

#include "core/job/observer.h"
#include "core/memory.h"
#include "shmem/entry.h"
#include "shmem/operations/direct.h"

#include <stdlib.h>

static void perform_fence(struct op *op)
{
    (void)op;
    atomic_thread_fence(memory_order_acq_rel);
}

static void perform_quiet(struct op *op)
{
    (void)op;
    atomic_thread_fence(memory_order_seq_cst);
}

static void observe_ordering(enum op_kind kind, struct call call,
                             const struct team_context *context, const int *pes, size_t count)
{
    struct op op;
    begin_op(&op, kind, call, kind == OP_FENCE ? perform_fence : perform_quiet);
    op.queue = &context->context;
    op.completion.pes = pes;
    op.completion.count = count;
    op.completion.is_local = false;
    observe(&op);
}

void imply_quiet(struct call call, const struct team_context *context)
{
    if (UNLIKELY(job.is_observed))
        observe_ordering(OP_COMPLETE, call, context, NULL, 0);
    else
        perform_quiet(NULL);
}

static NOINLINE void order_slowly(enum op_kind kind, struct call call, shmem_ctx_t ctx)
{
    initialized_state(call);
    if (ctx != SHMEM_CTX_INVALID)
        observe_ordering(kind, call, valid_context(call, ctx), NULL, 0);
}

static ALWAYS_INLINE void order(enum op_kind kind, const char *routine, shmem_ctx_t ctx)
{
    if (!is_direct() || (ctx != SHMEM_CTX_DEFAULT && context_pe_or_none(ctx, 0) < 0))
        order_slowly(kind, CALL_OF(routine), ctx);
    else if (kind == OP_FENCE)
        perform_fence(NULL);
    else
        perform_quiet(NULL);
}

static void quiet_some(struct call call, shmem_ctx_t ctx, const int *pes, size_t count)
{
    initialized_state(call);
    if (ctx == SHMEM_CTX_INVALID || !count)
        return;
    const struct team_context *context = valid_context(call, ctx);
    require_pointer(call, "array of PEs", pes);
    for (size_t index = 0; index < count; index++)
        valid_pe(call, context->team, pes[index]);
    if (!job.is_observed) {
        perform_quiet(NULL);
        return;
    }
    int *job_pes = allocate(count, sizeof *job_pes);
    for (size_t index = 0; index < count; index++)
        job_pes[index] = context->team->group->pes[pes[index]];
    observe_ordering(OP_COMPLETE, call, context, job_pes, count);
    free(job_pes);
}

ENTRY(void, shmem_fence, void)
{
    order(OP_FENCE, __func__, SHMEM_CTX_DEFAULT);
}

ENTRY(void, shmem_ctx_fence, shmem_ctx_t ctx)
{
    order(OP_FENCE, __func__, ctx);
}

ENTRY(void, shmem_quiet, void)
{
    order(OP_COMPLETE, __func__, SHMEM_CTX_DEFAULT);
}

ENTRY(void, shmem_ctx_quiet, shmem_ctx_t ctx)
{
    order(OP_COMPLETE, __func__, ctx);
}

WITH_CONTEXT(void, pe_quiet, (const int *target_pes, size_t npes),
             quiet_some(THIS_CALL, ctx, target_pes, npes))
