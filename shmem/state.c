#include "shmem/state.h"

#include "core/findings/finding.h"
#include "core/job/ending.h"
#include "core/job/observer.h"

struct shmem_pe *initialized_state(struct call call)
{
    thread_stop_if_job_is_over();
    struct shmem_pe *state = this_pe->shmem;
    if (LIKELY(state && state->init_count))
        return state;
    if (!this_thread)
        fail(call, FINDING_NOT_INITIALIZED,
             "link the program with oshcc, and call the library from a PE or a thread that it "
             "starts",
             "%s is called on a thread that belongs to no PE", call.routine);
    if (state)
        fail(call, FINDING_NOT_INITIALIZED, "make shmem_finalize the last OpenSHMEM call",
             "%s is called after shmem_finalize", call.routine);
    fail(call, FINDING_NOT_INITIALIZED, "call shmem_init first", "%s is called before shmem_init",
         call.routine);
}

void tolerate_after_finalize(struct call call)
{
    if (!this_pe->shmem)
        initialized_state(call);
    struct finding *finding =
        finding_new(FINDING_NOT_INITIALIZED, "%s is called after shmem_finalize", call.routine);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "make no OpenSHMEM call after the last shmem_finalize; keep what you "
                          "need in variables");
    finding_tolerate(finding);
}

struct team *valid_team(struct call call, shmem_team_t handle)
{
    struct shmem_pe *state = initialized_state(call);
    if (handle == SHMEM_TEAM_WORLD)
        return &state->world;
    if (handle == SHMEM_TEAM_SHARED)
        return &state->shared;
    if (handle == SHMEM_TEAM_INVALID)
        fail(call, FINDING_BAD_ARGUMENT,
             "a split gives SHMEM_TEAM_INVALID to the PEs that it leaves out; they must skip the "
             "call",
             "the team of %s is SHMEM_TEAM_INVALID", call.routine);
    struct team *team = handle_find(&state->teams, (uintptr_t)handle);
    if (!team)
        fail(call, FINDING_BAD_ARGUMENT,
             "pass SHMEM_TEAM_WORLD, or a team that this PE got from a split and has not destroyed",
             "the team of %s was destroyed, or never created", call.routine);
    return team;
}

struct team_context *find_valid_context(struct call call, shmem_ctx_t handle)
{
    struct shmem_pe *state = initialized_state(call);
    if (handle == SHMEM_CTX_DEFAULT)
        return &state->default_context;
    if (handle == SHMEM_CTX_INVALID)
        fail(call, FINDING_BAD_ARGUMENT,
             "create the context first, and check the result; SHMEM_CTX_DEFAULT is always there",
             "the context of %s is SHMEM_CTX_INVALID", call.routine);
    struct team_context *context = handle_find(&state->contexts, (uintptr_t)handle);
    if (!context)
        fail(
            call, FINDING_BAD_ARGUMENT,
            "pass a context that this PE created; it ends with shmem_ctx_destroy, or with its team",
            "the context of %s was destroyed, or never created", call.routine);
    return context;
}

int context_pe_or_none(shmem_ctx_t handle, int pe)
{
    struct shmem_pe *state = this_pe->shmem;
    const struct team_context *context =
        state ? handle_find(&state->contexts, (uintptr_t)handle) : NULL;
    if (!context || pe < 0 || pe >= context->team->group->size)
        return -1;
    return context->team->group->pes[pe];
}

void refuse_pe(struct call call, const struct team *team, int pe)
{
    int size = team->group->size;
    bool is_world = team->handle == SHMEM_TEAM_WORLD;
    struct finding *finding =
        finding_new(FINDING_BAD_PE, "%s names PE %d, but the %s has %d PE%s", call.routine, pe,
                    is_world ? "job" : "team", size, size == 1 ? "" : "s");
    finding_site(finding, this_pe->number, call);
    if (is_world)
        finding_help(finding,
                     "PEs are numbered 0 to %d; wrap a neighbour with (pe + npes) %% npes%s",
                     size - 1, size == 1 ? ", or start more PEs with oshrun -np" : "");
    else
        finding_help(finding, "a team numbers its PEs 0 to %d; see shmem_team_translate_pe",
                     size - 1);
    finding_stop(finding);
}

void require_pointer(struct call call, const char *role, const void *pointer)
{
    if (!pointer)
        fail(call, FINDING_BAD_ARGUMENT, "pass the address of a variable or of allocated memory",
             "the %s of %s is a null pointer", role, call.routine);
}

size_t valid_size(struct call call, size_t count, size_t size)
{
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        fail(call, FINDING_OUT_OF_BOUNDS,
             "check the counts and strides: a negative int becomes a huge size_t",
             "%s covers more bytes than memory has: %zu times %zu", call.routine, count, size);
    return (size_t)bytes;
}

void observe_call(struct call call, void (*perform)(struct op *), void *arguments)
{
    initialized_state(call);
    struct op op;
    begin_op(&op, OP_CALL, call, perform);
    op.arguments = arguments;
    observe(&op);
}
