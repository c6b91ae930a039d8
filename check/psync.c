/* A pSync may be used again once its last collective is complete on every member. A PE can learn
 * that in many ways, so only the plain case is a finding: it has communicated in no way since. */
#include "check/psync.h"

#include "check/arguments.h"
#include "core/job.h"
#include "core/memory.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

/* A PE's latest communication, if that was a collective with a pSync. */
static struct latest {
    CACHE_ALIGNED _Atomic(const char *) sync;
    _Atomic uint64_t group;
    _Atomic(const char *) routine;
    _Atomic(const void *) return_address;
} * latest_of_pe;

/* Through shmem_ptr, PEs can synchronize unseen. */
static atomic_bool has_direct_access;

void psync_open(void)
{
    latest_of_pe = allocate_aligned((size_t)job.npes, sizeof *latest_of_pe);
    has_direct_access = false;
}

void psync_close(void)
{
    free(latest_of_pe);
}

static struct finding *bad_psync(const struct op *op, const char *complaint)
{
    struct argument sync = {"pSync", USE_WORK_ARRAY, op->collective.sync,
                            op->collective.sync.start};
    return argument_finding(FINDING_BAD_PSYNC, op->call, &sync, complaint);
}

static void require_initialized(const struct op *op)
{
    const long *values = (const void *)op->collective.sync.start;
    for (size_t index = 0; index < op->collective.sync.block_size / sizeof *values; index++) {
        if (values[index] == SHMEM_SYNC_VALUE)
            continue;
        struct finding *finding = bad_psync(op, "is not initialized");
        finding_detail(finding, "its element %zu is %ld, but SHMEM_SYNC_VALUE is %ld", index,
                       values[index], SHMEM_SYNC_VALUE);
        finding_help(finding, "set every element to SHMEM_SYNC_VALUE, then call shmem_barrier_all "
                              "before its first use");
        finding_stop(finding);
    }
}

/* These two may follow each other on one pSync and one active set. */
static bool only_synchronizes(const char *routine)
{
    return strcmp(routine, "shmem_barrier") == 0 || strcmp(routine, "shmem_sync") == 0;
}

static void require_not_in_use(const struct op *op, const struct latest *latest)
{
    if (latest->sync != op->collective.sync.start || has_direct_access)
        return;
    struct call earlier = {latest->routine, latest->return_address};
    if (latest->group == op->collective.group->id && only_synchronizes(earlier.routine) &&
        only_synchronizes(op->call.routine))
        return;
    struct finding *finding = bad_psync(op, "may still be in use by the collective before it");
    finding_site_noted(finding, this_pe->number, earlier,
                       "%s, which other PEs may not have finished", earlier.routine);
    finding_help(finding, "call shmem_barrier_all between the two, or alternate between two pSync "
                          "arrays");
    finding_stop(finding);
}

static bool may_synchronize(const struct op *op)
{
    if (op->kind == OP_CALL)
        return is_mpi_call(op->call);
    return op->kind != OP_FENCE && op->kind != OP_QUIET && op->kind != OP_BLOCK;
}

void psync_observe(const struct op *op)
{
    struct latest *latest = &latest_of_pe[this_pe->number];
    if (op->kind == OP_COLLECTIVE && op->collective.sync.blocks) {
        require_initialized(op);
        if (op->collective.group->size == 1)
            return;
        require_not_in_use(op, latest);
        latest->group = op->collective.group->id;
        latest->routine = op->call.routine;
        latest->return_address = op->call.return_address;
        latest->sync = op->collective.sync.start;
    } else if (latest->sync && may_synchronize(op)) {
        latest->sync = NULL;
    }
    if (op->kind == OP_POINTER && !has_direct_access)
        has_direct_access = true;
}
