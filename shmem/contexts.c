/* Communication contexts and their sessions. Operations complete at once, so a context is only a
 * team to number PEs by, and an identity for the observers to order operations by. */
#include "shmem/contexts.h"

#include "core/findings/finding.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "shmem/entry.h"
#include "shmem/ordering.h"

#include <stdlib.h>
#include <utlist.h>

static int create_context(struct call call, shmem_team_t team_handle, long options,
                          shmem_ctx_t *handle)
{
    struct shmem_pe *state = initialized_state(call);
    require_pointer(call, "result", handle);
    *handle = SHMEM_CTX_INVALID;
    if (team_handle == SHMEM_TEAM_INVALID)
        return -1;
    struct team *team = valid_team(call, team_handle);
    if (options & ~(SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE))
        return -1;

    struct team_context *context = allocate(1, sizeof *context);
    context->context = (struct completion_queue){.id = completion_queue_new_id(),
                                                 .domain = team->domain,
                                                 .is_private = options & SHMEM_CTX_PRIVATE,
                                                 .is_serialized = options & SHMEM_CTX_SERIALIZED,
                                                 .orders_stores = !(options & SHMEM_CTX_NOSTORE),
                                                 .creator = this_thread->id};
    context->team = team;
    context->created_by = call;
    *handle = context->handle = (shmem_ctx_t)handle_add(&state->contexts, context);
    pthread_mutex_lock(&state->lock);
    DL_APPEND(team->contexts, context);
    pthread_mutex_unlock(&state->lock);
    return 0;
}

static void end_context(struct call call, struct team_context *context)
{
    struct shmem_pe *state = this_pe->shmem;
    imply_quiet(call, context);
    observe_notice((struct op){.kind = OP_QUEUE_END, .call = call, .queue = &context->context});
    handle_remove(&state->contexts, (uintptr_t)context->handle);
    pthread_mutex_lock(&state->lock);
    DL_DELETE(context->team->contexts, context);
    pthread_mutex_unlock(&state->lock);
    free(context);
}

static void report_private_leftover(struct call call, const struct team_context *context)
{
    struct finding *finding = finding_new(
        FINDING_THREAD_MISUSE, "%s is called while a private context still exists", call.routine);
    finding_site(finding, this_pe->number, call);
    finding_site_noted(finding, this_pe->number, context->created_by, "created it");
    finding_help(finding, "have the thread that created it call shmem_ctx_destroy first");
    finding_tolerate(finding);
}

void end_contexts_of(struct call call, struct team *team)
{
    while (team->contexts) {
        if (team->contexts->context.is_private) {
            report_private_leftover(call, team->contexts);
            team->contexts->context.is_private = false;
        }
        end_context(call, team->contexts);
    }
}

static void perform_destroy(struct op *op)
{
    end_context(op->call, op->arguments);
}

ENTRY(int, shmem_ctx_create, long options, shmem_ctx_t *ctx)
{
    return create_context(THIS_CALL, SHMEM_TEAM_WORLD, options, ctx);
}

ENTRY(int, shmem_team_create_ctx, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
    return create_context(THIS_CALL, team, options, ctx);
}

ENTRY(void, shmem_ctx_destroy, shmem_ctx_t ctx)
{
    struct call call = THIS_CALL;
    initialized_state(call);
    if (ctx == SHMEM_CTX_DEFAULT)
        fail(call, FINDING_BAD_ARGUMENT, "destroy only the contexts that the program created",
             "%s is given SHMEM_CTX_DEFAULT", call.routine);
    if (ctx != SHMEM_CTX_INVALID)
        observe_call(call, perform_destroy, valid_context(call, ctx));
}

ENTRY(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t *team)
{
    struct call call = THIS_CALL;
    initialized_state(call);
    require_pointer(call, "result", team);
    *team = ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID : valid_context(call, ctx)->team->handle;
    return ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

/* A session only hints that operations may be batched, and a copy has nothing to gain by that. */
static void check_session(struct call call, shmem_ctx_t ctx)
{
    initialized_state(call);
    if (ctx != SHMEM_CTX_INVALID)
        valid_context(call, ctx);
}

ENTRY(void, shmem_ctx_session_start, shmem_ctx_t ctx, long options,
      const shmem_ctx_session_config_t *config, long config_mask)
{
    (void)options;
    check_session(THIS_CALL, ctx);
    if (config_mask && ctx != SHMEM_CTX_INVALID)
        require_pointer(THIS_CALL, "configuration", config);
}

ENTRY(void, shmem_ctx_session_stop, shmem_ctx_t ctx)
{
    check_session(THIS_CALL, ctx);
}
