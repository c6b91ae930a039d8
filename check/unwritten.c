#include "check/unwritten.h"

#include "check/race/checked_thread.h"
#include "check/race/memory/exposure.h"
#include "check/race/memory/shadow.h"
#include "core/findings/finding.h"
#include "core/findings/finding_stream.h"
#include "core/heap/fresh.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/job/observer.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <sys/param.h>

static void print_place_in_window(FILE *out, const char *address)
{
    struct exposure window = {0};
    if (this_checked_thread && !this_checked_thread->holds_lock) {
        detector_lock();
        const struct exposure *exposure = exposure_at(address);
        window = exposure ? *exposure : window;
        detector_unlock();
    }
    if (window.start) {
        fprintf(out, "byte %td of the window from ", address - window.start);
        symbols_print_line(out, window.call.return_address);
    } else {
        fputs("memory", out);
    }
}

void report_unwritten(struct call call, const char *address, int pe)
{
    struct place place = place_of(address);
    bool is_symmetric = place.area != PLACE_NOWHERE;
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    if (is_symmetric)
        symbols_print_object(out, address);
    else
        print_place_in_window(out, address);
    char *object = text_end(&stream);
    struct finding *finding =
        finding_new(FINDING_UNWRITTEN_MEMORY, "%s uses %s on PE %d, which nobody has written",
                    call.routine, object, is_symmetric ? place.pe : pe);
    free(object);
    finding_site(finding, this_pe->number, call);
    if (!is_symmetric && pe == this_pe->number)
        finding_address(finding, address);
    finding_detail(finding,
                   "it is fresh from %s, or a copy of such memory; on a cluster it holds garbage",
                   is_symmetric ? "shmem_malloc" : "MPI_Win_allocate or MPI_Alloc_mem");
    finding_help(finding,
                 is_symmetric
                     ? "allocate it with shmem_calloc, or set it and call shmem_barrier_all before "
                       "its first use"
                     : "set it after it is allocated, and synchronize before its first use");
    finding_report(finding);
}

struct use {
    const struct op *op;
    size_t scalar_size;
    int pe;
};

/* Of a larger scalar only the first word counts, since a long double ends in padding. */
static void judge_region(struct region region, void *context)
{
    const struct use *use = context;
    const size_t word = sizeof(uint64_t);
    for (size_t block = 0; block < region.blocks; block++) {
        const char *at = region.start + (ptrdiff_t)block * region.stride,
                   *end = at + region.block_size;
        for (size_t in_word; at < end; at += MAX(in_word, use->scalar_size)) {
            in_word = MIN(word - (uintptr_t)at % word, (size_t)(end - at));
            if (in_word < FEWEST_BYTES_JUDGED || LIKELY(!is_fresh(at)))
                continue;
            if (!finding_is_repeat(FINDING_UNWRITTEN_MEMORY, use->op->call))
                report_unwritten(use->op->call, at, use->pe);
            return;
        }
    }
}

static void judge_scalar(const struct op *op, const char *address, size_t size, int pe)
{
    if (UNLIKELY(is_fresh(address)))
        judge_region(region_of(address, size, 1), &(struct use){op, size, pe});
}

/* Some only copy the old value, or give a result that need not depend on it. */
static bool uses_old_value(const struct op *op)
{
    const struct atomic *atomic = &op->amo.atomic;
    switch (atomic->action) {
    case ATOMIC_SWAP:
    case ATOMIC_MIN_LOCATION: /* pairs have padding */
    case ATOMIC_MAX_LOCATION:
        return false;
    case ATOMIC_FETCH:
        return !op->amo.arrays;
    case ATOMIC_AND:
        return !op->amo.arrays && atomic->operand;
    case ATOMIC_OR:
        return op->amo.arrays || atomic->operand != UINT64_MAX >> (64 - 8 * op->bytes);
    default:
        return true;
    }
}

/* The write that comes first may then be on its way still. */
static bool may_be_held_back(void)
{
    return observers_schedule() && (!observers_are_serializing() || observers_have_pending_ops());
}

static void judge_atomic(const struct op *op)
{
    const struct atomic *atomic = &op->amo.atomic;
    if (!uses_old_value(op) || may_be_held_back())
        return;
    if (!op->amo.arrays)
        judge_scalar(op, atomic->target, op->bytes, op->peer);
    else if (atomic->scalar != SCALAR_NONE)
        buffer_walk(&op->amo.arrays->target, judge_region,
                    &(struct use){op, scalar_size(atomic->scalar), op->peer});
}

/* A loop may take a long array's flags one at a time. Its first call judges them all, and each
 * later one only the next few, or the loop would be quadratic. */
static void judge_watched(const struct op *op)
{
    enum { FEW = 64 };
    static THREAD_LOCAL struct last_array {
        const char *start;
        size_t count, next;
        uint64_t heap_generation;
    } last;
    const char *start = op->watch.variables.start;
    size_t size = scalar_size(op->watch.scalar), count = op->watch.variables.block_size / size;
    size_t first = 0, end = count;
    if (count > FEW) {
        uint64_t generation = atomic_load_explicit(&heap_generation, memory_order_relaxed);
        if (last.start == start && last.count == count && last.heap_generation == generation) {
            first = last.next;
            end = MIN(first + FEW, count);
        }
        last = (struct last_array){start, count, end % count, generation};
    }
    for (size_t index = first; index < end; index++)
        if (!op->watch.excluded || !op->watch.excluded[index])
            judge_scalar(op, start + index * size, size, this_pe->number);
}

/* A private buffer that is far from any window may be no memory at all. */
static void judge_reduced(const struct op *op)
{
    const struct buffer *source = &op->collective.source;
    if (op->collective.combiner != COMBINE_NONE && op->collective.combiner < COMBINE_MIN_LOCATION &&
        op->collective.scalar != SCALAR_NONE &&
        (op->is_symmetric || shadow_may_be_exposed((uintptr_t)source->region.start)))
        buffer_walk(source, judge_region,
                    &(struct use){op, scalar_size(op->collective.scalar), this_pe->number});
}

void require_written(const struct op *op)
{
    if (op->kind == OP_ATOMIC)
        judge_atomic(op);
    else if (op->kind == OP_PUT && op->transfer.signal.target &&
             op->transfer.signal.action == ATOMIC_ADD && !may_be_held_back())
        judge_scalar(op, op->transfer.signal.target, sizeof(uint64_t), op->peer);
    else if (op->kind == OP_WATCH && !may_be_held_back())
        judge_watched(op);
    else if (op->kind == OP_COLLECTIVE)
        judge_reduced(op);
}
