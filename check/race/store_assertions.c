#include "check/race/store_assertions.h"

#include "check/race/checked_thread.h"
#include "check/race/memory/history.h"
#include "check/race/memory/shadow.h"
#include "core/findings/finding.h"

#include <sys/param.h>

/* Every fence with the assertion looks at them all. */
enum { MOST_BYTES_SEARCHED = 1 << 20 };

struct own_write {
    struct call call; /* with no return address if there is none */
    const char *address;
};

static struct own_write find_own_write(struct region memory, uint64_t since)
{
    uintptr_t start = (uintptr_t)memory.start;
    uintptr_t end = start + MIN(memory.block_size, (size_t)MOST_BYTES_SEARCHED);
    uint32_t cleared = 0;
    for (uintptr_t from = start, to; from < end; from = to) {
        shadow_cell *cell = shadow_find(from);
        to = shadow_next_boundary(from, cell ? WORD : SHADOW_PAGE, end);
        uint32_t history = cell ? *cell : 0;
        if (!history || history == cleared)
            continue;
        uint8_t bytes = (uint8_t)(((1u << (to - from)) - 1) << from % WORD);
        const struct access_record *write =
            history_local_write(history, &bytes, this_pe->number, since);
        if (write)
            return (struct own_write){write->kind.call,
                                      (const char *)(from / WORD * WORD) + __builtin_ctz(bytes)};
        cleared = to - from == WORD ? history : cleared;
    }
    return (struct own_write){0};
}

static COLD void report(const struct op *op, struct own_write write)
{
    struct finding *finding = finding_new(
        FINDING_MPI_ERROR, "%s asserts MPI_MODE_NOSTORE, but this rank has written its window",
        op->call.routine);
    finding_site(finding, this_pe->number, op->call);
    finding_site_noted(finding, this_pe->number, write.call,
                       "%s has written byte %td since the last synchronization",
                       write.call.routine ? write.call.routine : "a store",
                       write.address - op->stores.memory.start);
    finding_help(finding, "leave MPI_MODE_NOSTORE out of this fence");
    finding_report(finding);
}

/* Serials rise throughout the job, and with a fresh version the agent makes new records. */
void follow_settled_stores(const struct op *op)
{
    struct agent *agent = detector_lock();
    uint64_t since = *op->stores.since;
    struct own_write write =
        since ? find_own_write(op->stores.memory, since) : (struct own_write){0};
    agent_renew(agent);
    *op->stores.since = access_next_serial();
    detector_unlock();
    if (write.call.return_address && !finding_is_repeat(FINDING_MPI_ERROR, op->call))
        report(op, write);
}
