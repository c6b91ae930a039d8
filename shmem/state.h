/* What OpenSHMEM keeps for each PE, and the checks that turn handles into its objects. */
#pragma once

#include "core/collectives/group.h"
#include "core/job/ending.h"
#include "core/job/handles.h"
#include "core/job/job.h"
#include "core/job/op.h"

#include <shmem.h>

/* One PE's side of a team. */
struct team {
    shmem_team_t handle;
    struct group *group;
    int rank;
    int domain; /* of atomicity: that of the predefined team it descends from */
    shmem_team_config_t config;
    struct team_context *contexts; /* under the PE's lock */
    struct team *prev, *next;
};

struct team_context {
    struct completion_queue context;
    shmem_ctx_t handle;
    struct team *team;
    struct call created_by;
    struct team_context *prev, *next;
};

/* Made by a PE's first init, and kept until the job ends. */
struct shmem_pe {
    _Atomic int init_count;
    bool has_called_start_pes;
    struct threading threading;
    struct team world, shared;
    struct team_context default_context;
    struct handle_table teams, contexts;

    pthread_mutex_t lock;
    struct team *split_teams;
};

static inline bool is_initialized(void)
{
    return this_pe->shmem && this_pe->shmem->init_count;
}

/* For a harmless call when it is not: tolerated after a finalize, a finding before any init. */
void tolerate_after_finalize(struct call call);

/* Each raises a finding unless the library is initialized and its argument is valid. */
struct shmem_pe *initialized_state(struct call call);
struct team *valid_team(struct call call, shmem_team_t handle);
struct team_context *find_valid_context(struct call call, shmem_ctx_t handle);
void require_pointer(struct call call, const char *role, const void *pointer);
/* count * size. */
size_t valid_size(struct call call, size_t count, size_t size);

_Noreturn void refuse_pe(struct call call, const struct team *team, int pe);

/* The same, for the two that every observed operation needs. */
static ALWAYS_INLINE struct team_context *valid_context(struct call call, shmem_ctx_t handle)
{
    thread_stop_if_job_is_over();
    return LIKELY(handle == SHMEM_CTX_DEFAULT && is_initialized())
               ? &this_pe->shmem->default_context
               : find_valid_context(call, handle);
}

/* From the team's numbering to the job's. */
static ALWAYS_INLINE int valid_pe(struct call call, const struct team *team, int pe)
{
    if (UNLIKELY(pe < 0 || pe >= team->group->size))
        refuse_pe(call, team, pe);
    return team->group->pes[pe];
}

/* Sets the common fields of an operation of this PE. Its own member of the union is the caller's to
 * fill in whole: zeroing the largest would cost more than the rest of a checked put. */
static inline void begin_op(struct op *op, enum op_kind kind, struct call call,
                            void (*perform)(struct op *))
{
    op->kind = kind;
    op->call = call;
    op->peer = -1;
    op->bytes = 0;
    op->is_nonblocking = false;
    op->is_symmetric = true;
    op->needs_own_thread = false;
    op->queue = NULL;
    op->request = 0;
    op->threading = &this_pe->shmem->threading;
    op->perform = perform;
    op->copy_source = NULL;
    op->arguments = NULL;
}

/* For a context that is not the default one: the job's number of its pe, or -1 if either is bad. */
int context_pe_or_none(shmem_ctx_t handle, int pe);

/* Performs a call that consists of several operations, so that observers see them as one. */
void observe_call(struct call call, void (*perform)(struct op *), void *arguments);
