#include "shmem/rules.h"

#include "core/collectives/group.h"
#include "core/findings/finding_stream.h"
#include "core/findings/symmetric_object.h"
#include "core/heap/partition.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* A PE's latest communication, if that was a collective with a pSync. The pSync may be used again
 * once that is complete on every member. A PE can learn so in many ways, so only the plain case is
 * a finding: it has communicated in no way since. */
static struct latest {
    CACHE_ALIGNED const char *sync;
    uint64_t group;
    struct call call;
} * latest_of_pe;

/* Through shmem_ptr, PEs can synchronize unseen. */
static atomic_bool has_direct_access;

/* Threads may run collectives on one active set side by side, each with its own pSync. Once there
 * are any, the order of a PE's calls says nothing. */
static atomic_bool has_more_threads;

/* The first member to arrive at an active set's next collective. Under --check none leaves before
 * all have arrived, so there is one such collective at a time. */
static struct gathering {
    struct active_set {
        int first_pe, stride, size;
    } set;
    int arrived, pe;
    struct call call;
    const char *sync;
    UT_hash_handle hh;
} * gatherings;
static pthread_mutex_t gatherings_lock = PTHREAD_MUTEX_INITIALIZER;

static bool open_rules(void)
{
    latest_of_pe = allocate_aligned((size_t)job.npes, sizeof *latest_of_pe);
    has_direct_access = has_more_threads = false;
    return true;
}

static void close_rules(struct outcome outcome)
{
    (void)outcome;
    if (job.program->owns_process)
        return;
    free(latest_of_pe);
    struct gathering *gathering = gatherings;
    HASH_CLEAR(hh, gatherings);
    for (struct gathering *next; gathering; gathering = next) {
        next = gathering->hh.next;
        free(gathering);
    }
}

static struct finding *bad_work_array(struct call call, const char *role, const char *start,
                                      const char *complaint)
{
    struct finding *finding =
        finding_new(FINDING_BAD_PSYNC, "the %s of %s %s", role, call.routine, complaint);
    finding_site(finding, this_pe->number, call);
    finding_address(finding, start);
    return finding;
}

static struct finding *bad_psync(const struct op *op, const char *complaint)
{
    return bad_work_array(op->call, "pSync", op->collective.sync.start, complaint);
}

/* One that is freed, or in no object, is left to the rules for every argument. Returns false
 * if it is too small. */
static bool require_room(struct call call, const char *role, struct region array)
{
    if (!array.blocks || !array.start)
        return true;
    struct symmetric_object object = object_near(array.start);
    size_t offset = (uintptr_t)array.start - (uintptr_t)object.start;
    size_t room = offset < object.size ? object.size - offset : 0, size = array.element_size;
    if (!object.start || (object.is_freed && room) || array.block_size <= room)
        return true;
    struct finding *finding = bad_work_array(call, role, array.start, "is too small");
    finding_detail(finding,
                   "the routine may use %zu elements of %zu bytes, and there is room for %zu",
                   array.block_size / size, size, room / size);
    finding_help(finding, "pSync needs SHMEM_SYNC_SIZE longs; pWrk needs nreduce / 2 + 1 elements, "
                          "and at least SHMEM_REDUCE_MIN_WRKDATA_SIZE");
    finding_report(finding);
    return false;
}

static void require_initialized(const struct op *op)
{
    long value;
    for (size_t index = 0; index < op->collective.sync.block_size / sizeof value; index++) {
        memcpy(&value, op->collective.sync.start + index * sizeof value, sizeof value);
        if (value == SHMEM_SYNC_VALUE)
            continue;
        struct finding *finding = bad_psync(op, "is not initialized");
        finding_detail(finding, "its element %zu is %ld, but SHMEM_SYNC_VALUE is %ld", index, value,
                       SHMEM_SYNC_VALUE);
        finding_help(finding, "set every element to SHMEM_SYNC_VALUE, then call shmem_barrier_all "
                              "before its first use");
        finding_report(finding);
        return;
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
    struct call earlier = latest->call;
    if (latest->group == op->collective.group->id && only_synchronizes(earlier.routine) &&
        only_synchronizes(op->call.routine))
        return;
    struct finding *finding = bad_psync(op, "may still be in use by the collective before it");
    finding_site_noted(finding, this_pe->number, earlier,
                       "%s, which other PEs may not have finished", earlier.routine);
    finding_help(finding, "call shmem_barrier_all between the two, or alternate between two pSync "
                          "arrays");
    finding_report(finding);
}

/* Returns the first arrival, which may be this one. */
static struct gathering arrive(const struct op *op)
{
    const struct group *group = op->collective.group;
    struct active_set set = {group->pes[0], group->stride, group->size};
    struct gathering *gathering;
    pthread_mutex_lock(&gatherings_lock);
    HASH_FIND(hh, gatherings, &set, sizeof set, gathering);
    if (!gathering) {
        gathering = allocate(1, sizeof *gathering);
        gathering->set = set;
        HASH_ADD(hh, gatherings, set, sizeof set, gathering);
    }
    if (!gathering->arrived) {
        gathering->pe = this_pe->number;
        gathering->call = op->call;
        gathering->sync = op->collective.sync.start;
    }
    gathering->arrived = (gathering->arrived + 1) % set.size;
    struct gathering first = *gathering;
    pthread_mutex_unlock(&gatherings_lock);
    return first;
}

static void add_side(struct finding *finding, int pe, struct call call, const char *sync)
{
    struct text_stream stream;
    symbols_print_object(text_begin(&stream), sync);
    char *name = text_end(&stream);
    finding_site_noted(finding, pe, call, "%s on %s", call.routine, name);
    free(name);
}

static void require_same_on_all(const struct op *op)
{
    struct gathering first = arrive(op);
    struct place theirs = place_of(first.sync), own = place_of(op->collective.sync.start);
    if (theirs.area == own.area && theirs.offset == own.offset)
        return;
    struct finding *finding =
        finding_new(FINDING_COLLECTIVE_MISMATCH,
                    "PEs pass different objects as the pSync of one collective call");
    add_side(finding, first.pe, first.call, first.sync);
    add_side(finding, this_pe->number, op->call, op->collective.sync.start);
    finding_help(finding, "make the same calls in the same order on every member of the active "
                          "set, with the same pSync");
    finding_report(finding);
}

static bool may_synchronize(const struct op *op)
{
    if (op->kind == OP_CALL)
        return !op->is_symmetric;
    return op->kind != OP_FENCE && op->kind != OP_COMPLETE && op->kind != OP_BLOCK;
}

static void follow_psync(const struct op *op)
{
    bool has_sync = op->kind == OP_COLLECTIVE && op->collective.sync.blocks;
    if (has_sync) {
        if (require_room(op->call, "pSync", op->collective.sync))
            require_initialized(op);
        require_room(op->call, "pWrk", op->collective.work);
    }
    if (op->kind == OP_POINTER && !has_direct_access)
        has_direct_access = true;
    if (op->kind == OP_THREAD_CREATE && !op->thread->is_main)
        has_more_threads = true;
    if (has_more_threads)
        return;

    struct latest *latest = &latest_of_pe[this_pe->number];
    if (has_sync && op->collective.group->size > 1) {
        require_not_in_use(op, latest);
        require_same_on_all(op);
        *latest = (struct latest){op->collective.sync.start, op->collective.group->id, op->call};
    } else if (latest->sync && may_synchronize(op)) {
        latest->sync = NULL;
    }
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    /* The exit handlers of shmem_global_exit run whatever the other PEs were doing. */
    if (this_thread && !this_thread->is_ending_job)
        follow_psync(op);
    observe_rest(op, rest);
}

const struct observer shmem_rules_observer = {open_rules, wrap, close_rules, NULL, NULL};
