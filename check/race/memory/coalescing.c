#include "check/race/memory/coalescing.h"

#include "check/race/order/pending.h"
#include "core/heap/partition.h"
#include "core/memory.h"

#include <stdlib.h>

/* A miss weighs more if its history is long, or if it removes a tag that another must then restore.
 */
enum { MISSES_BEFORE_COALESCING = 512, ENTRIES_PER_MISS = 4, MISSES_PER_TAG = 32 };

_Static_assert(2 * SCALAR_COUNT <= 1 << (32 - TAG_SHIFT), "a tag holds a scalar and one bit");

static struct pool {
    struct clock clock;
    struct journal journal;
    _Atomic uint32_t changes;
} * pools; /* by target */
static bool is_any_pooled;

void coalescing_open(void)
{
    pools = allocate((size_t)job.npes, sizeof *pools);
    for (int pe = 0; pe < job.npes; pe++)
        pools[pe].journal =
            (struct journal){.clock = &pools[pe].clock, .source = delivery_slot(pe)};
    is_any_pooled = false;
}

void coalescing_close(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        clock_clear(&pools[pe].clock);
        journal_clear(&pools[pe].journal);
    }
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

void coalescing_count_miss(struct agent *agent, const struct access_record *access, uint32_t cell,
                           size_t entries)
{
    if (!may_join(&access->kind) || !agent->is_in_long_run ||
        agent->misses >= MISSES_BEFORE_COALESCING)
        return;
    agent->misses += (cell >> TAG_SHIFT ? MISSES_PER_TAG : 1) + entries / ENTRIES_PER_MISS;
    if (agent->misses >= MISSES_BEFORE_COALESCING)
        agent_renew(agent);
}

void coalescing_pool(const struct access_record *access)
{
    struct pool *pool = &pools[access->kind.target];
    bool has_changed = journal_take_in(&pool->journal, access->carried);
    has_changed |= journal_raise(&pool->journal, access->agent->slot, access->time);
    has_changed |=
        journal_raise(&pool->journal, ordering_slot(access->agent->pe), access->carried_ordering);
    pending_arrived(access);
    struct slot_time deliveries = pending_deliveries(access->kind.target);
    has_changed |= journal_raise(&pool->journal, deliveries.slot, deliveries.time);
    if (has_changed)
        pool->changes++;
    is_any_pooled = true;
}

void coalescing_enroll(struct access_record *access)
{
    if (may_join(&access->kind) && access->agent->misses >= MISSES_BEFORE_COALESCING) {
        access->tag = (uint8_t)(2 * access->kind.scalar + access->kind.outlives_call);
        coalescing_pool(access);
    }
}

static void hear(struct agent *agent, struct pool *pool)
{
    struct snapshot *snapshot = journal_snapshot(&pool->journal);
    agent_take_in(agent, snapshot);
    snapshot_release(snapshot);
}

void coalescing_hear(struct agent *agent, struct access_record *access)
{
    access->pool_changes = pools[access->kind.target].changes;
    hear(agent, &pools[access->kind.target]);
}

void coalescing_acquire(struct agent *agent, const char *variable)
{
    int owner = is_any_pooled ? place_of(variable).pe : -1;
    if (owner >= 0)
        hear(agent, &pools[owner]);
}
