/* The symmetric heap. PE 0 alone uses the allocator, which so stays in its cache. It reserves a
 * block before the PEs meet and tells them the offset there, and it frees a block after they have
 * met. So a plain allocation or release costs one barrier.
 *
 * If the PEs turn out to ask for different things, PE 0 gives its block back. They then compare
 * their requests, which ends the job or leaves them all with the same one, and ask again. */
#include "shmem/operations/allocation.h"

#include "core/findings/finding.h"
#include "core/heap/fresh.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "shmem/operations/direct.h"
#include "shmem/operations/members.h"
#include "shmem/ordering.h"
#include "shmem/rules.h"

#include <string.h>
#include <sys/param.h>

#define NO_BLOCK SIZE_MAX

struct heap_request {
    struct part part;
    char *old;              /* NULL for a new allocation */
    size_t old_size;        /* known once the requests have been compared */
    size_t size, alignment; /* a size of 0 frees */
    bool wants_zeros;
    size_t offset; /* the answer, or NO_BLOCK */
};

static size_t offset_of(const void *address)
{
    return (uintptr_t)address - (uintptr_t)this_pe->heap;
}

static size_t old_offset_on(int pe, const struct heap_request *request)
{
    return (uintptr_t)request->old - (uintptr_t)job.pes[pe].heap;
}

static struct heap_request *request_at(const struct round *round, int rank)
{
    return (struct heap_request *)round->parts[rank];
}

static void add_side(struct finding *finding, const struct heap_request *request)
{
    const struct part *part = &request->part;
    if (request->alignment == HEAP_GRANULE)
        finding_site_noted(finding, part->rank, part->call, "%s of %zu bytes", part->call.routine,
                           request->size);
    else
        finding_site_noted(finding, part->rank, part->call, "%s of %zu bytes, aligned to %zu",
                           part->call.routine, request->size, request->alignment);
}

static bool ask_alike(const struct heap_request *one, const struct heap_request *other)
{
    return one->size == other->size && one->alignment == other->alignment;
}

static COLD void report_unequal_sizes(const struct round *round, const struct heap_request *largest)
{
    int differing = 1;
    while (ask_alike(request_at(round, 0), request_at(round, differing)))
        differing++;
    struct finding *finding = finding_new(
        FINDING_COLLECTIVE_MISMATCH, "PEs ask for different sizes in one symmetric allocation");
    add_side(finding, request_at(round, 0));
    add_side(finding, request_at(round, differing));
    finding_help(finding,
                 "ask for the largest, %zu bytes, on every PE; other libraries let the heaps "
                 "drift apart",
                 largest->size);
    finding_tolerate(finding);
}

/* Leaves every PE with a request that covers what each asked for. */
static bool reconcile_requests(const struct round *round)
{
    struct heap_request agreed = *request_at(round, round->worker);
    bool all_equal = true;
    for (int rank = 0; rank < round->size; rank++) {
        const struct heap_request *other = request_at(round, rank);
        if (agreed.old && old_offset_on(rank, other) != old_offset_on(round->worker, &agreed))
            collective_mismatch("PEs pass different blocks to one heap call",
                                round->parts[round->worker], "one block", &other->part,
                                "another block");
        all_equal = all_equal && ask_alike(other, &agreed);
        agreed.size = MAX(agreed.size, other->size);
        agreed.alignment = MAX(agreed.alignment, other->alignment);
        agreed.wants_zeros = agreed.wants_zeros || other->wants_zeros;
    }
    if (!all_equal)
        report_unequal_sizes(round, &agreed);
    for (int rank = 0; rank < round->size; rank++) {
        struct heap_request *request = request_at(round, rank);
        request->size = agreed.size;
        request->alignment = agreed.alignment;
        request->wants_zeros = agreed.wants_zeros;
    }
    return false;
}

static const struct collective allocating = {"allocation", reconcile_requests, NULL};
static const struct collective resizing = {"reallocation", reconcile_requests, NULL};
static const struct collective freeing = {"release", reconcile_requests, NULL};

static struct heap_block live_block(struct call call, const void *address)
{
    size_t offset = offset_of(address);
    struct heap_block block;
    bool is_start = heap_find(partitions.allocator, offset, &block) && block.offset == offset;
    if (is_start && !block.is_freed)
        return block;
    struct finding *finding =
        finding_new(is_start ? FINDING_USE_AFTER_FREE : FINDING_BAD_ARGUMENT,
                    is_start ? "%s is given a block that was already freed"
                             : "%s is given an address that shmem_malloc did not return",
                    call.routine);
    finding_site(finding, this_pe->number, call);
    finding_address(finding, address);
    finding_help(finding,
                 is_start ? "free each block once, and set the pointer to NULL afterwards"
                          : "pass the pointer as it was returned; memory from malloc goes to free");
    finding_stop(finding);
}

/* Returns when every PE has come, each with a live block if it has any. */
static NOINLINE void compare_requests(struct heap_request *request)
{
    if (request->old)
        request->old_size = live_block(request->part.call, request->old).size;
    request->part.terms = (struct terms){0};
    collective_run(&request->part);
}

static bool report_no_room(const struct round *round)
{
    const struct heap_request *request = request_at(round, round->worker);
    struct finding *finding = finding_new(
        FINDING_HEAP_FULL, "%s of %zu bytes does not fit in the symmetric heap, and returns NULL",
        request->part.call.routine, request->size);
    for (int rank = 0; rank < round->size; rank++)
        finding_site(finding, rank, round->parts[rank]->call);
    finding_detail(finding, "each PE's heap has %zu bytes, of which %zu are in use",
                   partitions.size, heap_bytes_in_use(partitions.allocator));
    if (request->alignment > partitions_alignment())
        finding_detail(finding, "it can align blocks to %zu bytes at most", partitions_alignment());
    finding_help(finding, "check the size, free blocks, or set SHMEM_SYMMETRIC_SIZE higher");
    finding_warn(finding);
    return false;
}

static COLD void warn_of_no_room(struct heap_request *request)
{
    static const struct collective reporting = {"report", report_no_room, NULL};
    request->part.collective = &reporting;
    collective_run(&request->part);
}

static size_t new_block(struct call call, size_t size, size_t alignment)
{
    size_t offset;
    if (alignment > partitions_alignment() ||
        !heap_allocate(partitions.allocator, size, alignment, call, &offset))
        return NO_BLOCK;
    if (partitions_reach(offset + size))
        return offset;
    heap_free(partitions.allocator, offset, call);
    return NO_BLOCK;
}

static bool find_live_block(size_t offset, struct heap_block *block)
{
    return heap_find(partitions.allocator, offset, block) && block->offset == offset &&
           !block->is_freed;
}

static bool resize_in_place(const struct heap_request *request)
{
    struct heap_block old;
    if (!find_live_block(offset_of(request->old), &old) ||
        !heap_resize(partitions.allocator, old.offset, request->size, request->part.call))
        return false;
    if (partitions_reach(old.offset + request->size))
        return true;
    heap_resize(partitions.allocator, old.offset, old.size, old.allocated_by);
    return false;
}

/* PE 0's answer: where the block is to be, or for a release where it is. */
static ALWAYS_INLINE size_t decide(const struct heap_request *request)
{
    struct heap_block block;
    if (!request->size)
        return find_live_block(offset_of(request->old), &block) ? block.offset : NO_BLOCK;
    if (request->old && resize_in_place(request))
        return offset_of(request->old);
    return new_block(request->part.call, request->size, request->alignment);
}

/* Sets the offset, or returns false if the requests must be compared first. The terms are only
 * compared, so they can stand for anything that the PEs must agree on. */
static ALWAYS_INLINE bool ask_allocator(struct heap_request *request)
{
    struct part *part = &request->part;
    part->terms.root = 2 * __builtin_ctzl(request->alignment) + request->wants_zeros;
    part->terms.count = request->size ? request->size : offset_of(request->old);
    request->offset = part->rank == 0 ? decide(request) : NO_BLOCK;
    if (LIKELY(collective_agree(part, &request->offset)))
        return request->size || request->offset != NO_BLOCK;
    if (!request->old && request->offset != NO_BLOCK)
        heap_free(partitions.allocator, request->offset, part->call);
    return false;
}

/* No PE may write to another's block before that one has filled it. */
static NOINLINE void fill_block(const struct heap_request *request)
{
    char *block = this_pe->heap + request->offset;
    if (request->wants_zeros)
        os_zero(block, request->size);
    else
        memcpy(block, request->old, MIN(request->old_size, request->size));
    collective_barrier(request->part.call, request->part.group, request->part.rank);
}

static ALWAYS_INLINE void carry_out(struct heap_request *request, bool must_compare_first)
{
    /* A block must keep its size until no PE can be using it. */
    if (must_compare_first || (request->old && request->size))
        compare_requests(request);
    while (UNLIKELY(!ask_allocator(request)))
        compare_requests(request);
    if (UNLIKELY(request->offset == NO_BLOCK)) {
        warn_of_no_room(request);
        return;
    }

    bool has_moved = request->old && request->offset != offset_of(request->old);
    if (has_moved || request->wants_zeros)
        fill_block(request);
    if (request->part.rank == 0 && (has_moved || !request->size))
        heap_free(partitions.allocator, offset_of(request->old), request->part.call);
}

static void notify(enum op_kind kind, const struct heap_request *request, size_t offset,
                   size_t size)
{
    observe_notice((struct op){.kind = kind, .call = request->part.call, .block = {offset, size}});
}

/* The observers judge accesses by the allocator's records, so those change only while every PE is
 * inside the call. */
static void run_observed(struct part *part, struct effect *effect)
{
    (void)effect;
    carry_out((struct heap_request *)part, true);
}

static void perform_request(struct op *op)
{
    struct heap_request *request = op->arguments;
    struct members world = team_members(op->call, SHMEM_TEAM_WORLD);
    imply_quiet(op->call, &this_pe->shmem->default_context);
    join(&world, &request->part, &(struct effect){.flow = FLOW_ALL_TO_ALL, .run = run_observed});
    if (request->old && request->offset != NO_BLOCK)
        notify(OP_FREED, request, offset_of(request->old), request->old_size);
    if (request->size > request->old_size && request->offset != NO_BLOCK && !request->wants_zeros)
        fresh_fill(this_pe->heap + request->offset + request->old_size,
                   round_up(request->size, sizeof(uint64_t)) - request->old_size);
    if (request->size && request->offset != NO_BLOCK)
        notify(OP_ALLOCATED, request, request->offset, request->size);
    collective_barrier(op->call, world.group, world.rank);
}

void *change_heap(struct call call, void *old, size_t size, size_t alignment, bool wants_zeros)
{
    const struct shmem_pe *state = is_direct() ? this_pe->shmem : initialized_state(call);
    struct heap_request request = {
        .part = {.collective = !old   ? &allocating
                               : size ? &resizing
                                      : &freeing,
                 .call = call,
                 .group = state->world.group,
                 .rank = this_pe->number},
        .old = old,
        .size = size,
        .alignment = alignment,
        .wants_zeros = wants_zeros,
    };
    if (LIKELY(!job.is_observed) && (old || size))
        carry_out(&request, old && offset_of(old) >= partitions.reach);
    else if (old || size)
        observe_call(call, perform_request, &request);

    void *block = size && request.offset != NO_BLOCK ? this_pe->heap + request.offset : NULL;
    if (UNLIKELY(job.options.debug))
        job_debug("%s(%p, %zu bytes) gives %p", call.routine, old, size, block);
    return block;
}

void *allocate_aligned_block(struct call call, size_t alignment, size_t size)
{
    initialized_state(call);
    bool is_power_of_two = alignment && !(alignment & (alignment - 1));
    if (size &&
        (!is_power_of_two || (alignment < sizeof(void *) && small_alignments_are_refused()))) {
        struct finding *finding =
            finding_new(FINDING_BAD_ARGUMENT, "%s is given an alignment of %zu%s", call.routine,
                        alignment, is_power_of_two ? "" : ", and returns NULL");
        finding_site(finding, this_pe->number, call);
        finding_help(finding, "pass a power of two, at least %zu, and then the size",
                     sizeof(void *));
        finding_tolerate(finding);
    }
    if (!is_power_of_two)
        return NULL;
    return change_heap(call, NULL, size, MAX(alignment, HEAP_GRANULE), false);
}
