#include "check/race/memory/coalescing.h"

#include "check/race/order/pending.h"
#include "core/heap/partition.h"
#include "core/memory.h"

#include <stdlib.h>

enum { MISSES_BEFORE_COALESCING = 512 };

_Static_assert(2 * SCALAR_COUNT <= 1 << (32 - TAG_SHIFT), "a tag holds a scalar and one bit");

static struct pool {
    struct clock clock;
    _Atomic uint32_t changes;
} * pools; /* by target */
static bool is_any_pooled;

void coalescing_open(void)
{
    pools = allocate((size_t)job.npes, sizeof *pools);
    is_any_pooled = false;
}

void coalescing_close(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        clock_clear(&pools[pe].clock);
    free(pools);
}

static bool may_join(const struct access_kind *kind)
{
    return kind->manner == MANNER_ATOMIC && kind->writes && !kind->domain && !kind->is_of_mpi;
}

bool coalescing_is_heard_by(const struct access_record *access)
{
    return access->pool_changes == pools[access->kind.target].changes;
}

void coalescing_count_miss(struct agent *agent, const struct access_record *access)
{
    if (may_join(&access->kind) && agent->is_in_long_run &&
        ++agent->misses == MISSES_BEFORE_COALESCING)
        agent_renew(agent);
}

void coalescing_pool(const struct access_record *access)
{
    struct pool *pool = &pools[access->kind.target];
    bool has_changed = clock_join(&pool->clock, &access->carried->clock);
    has_changed |= clock_raise(&pool->clock, access->agent->slot, access->time);
    has_changed |=
        clock_raise(&pool->clock, ordering_slot(access->agent->pe), access->carried_ordering);
    pending_arrived(access);
    has_changed |= pending_note_deliveries(&pool->clock, access->kind.target);
    if (has_changed)
        pool->changes++;
    is_any_pooled = true;
}

void coalescing_enroll(struct access_record *access)
{
    if (may_join(&access->kind) && access->agent->misses >= MISSES_BEFORE_COALESCING) {
        access->tag = 2u * access->kind.scalar + access->kind.outlives_call;
        coalescing_pool(access);
    }
}

void coalescing_hear(struct agent *agent, struct access_record *access)
{
    access->pool_changes = pools[access->kind.target].changes;
    agent_learn(agent, &pools[access->kind.target].clock);
}

void coalescing_acquire(struct agent *agent, const char *variable)
{
    int owner = is_any_pooled ? place_of(variable).pe : -1;
    if (owner >= 0)
        agent_learn(agent, &pools[owner].clock);
}
