/* The symmetric heap. Allocating, resizing and freeing are one collective: the last PE to arrive
 * asks the one allocator, and each PE's share is to clear or move its own copy of the block. With a
 * few PEs, a plain allocation or release first tries a huddle (core/collectives/small_group.h). */
#include "shmem/operations/allocation.h"

#include "core/collectives/rounds.h"
#include "core/collectives/small_group.h"
#include "core/findings/finding.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/job/observer.h"
#include "core/system/os.h"
#include "shmem/operations/direct.h"
#include "shmem/operations/members.h"
#include "shmem/ordering.h"

#include <string.h>
#include <sys/param.h>

#define NO_BLOCK SIZE_MAX

struct request {
    struct part part;
    struct heap_block old;  /* its offset is NO_BLOCK for a new allocation */
    size_t size, alignment; /* a size of 0 frees */
    bool wants_zeros;
    size_t offset; /* the answer, or NO_BLOCK */
};

static struct request *request_at(const struct round *round, int rank)
{
    return (struct request *)round->parts[rank];
}

static void add_side(struct finding *finding, const struct request *request)
{
    const struct part *part = &request->part;
    if (request->alignment == HEAP_GRANULE)
        finding_site_noted(finding, part->rank, part->call, "%s of %zu bytes", part->call.routine,
                           request->size);
    else
        finding_site_noted(finding, part->rank, part->call, "%s of %zu bytes, aligned to %zu",
                           part->call.routine, request->size, request->alignment);
}

static bool ask_alike(const struct request *one, const struct request *other)
{
    return one->size == other->size && one->alignment == other->alignment;
}

static COLD void report_unequal_sizes(const struct round *round, const struct request *largest)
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

/* One request that covers what every PE asked for. */
static struct request agreed_request(const struct round *round)
{
    struct request agreed = *request_at(round, round->worker);
    bool all_equal = true;
    for (int rank = 0; rank < round->size; rank++) {
        const struct request *other = request_at(round, rank);
        if (other->old.offset != agreed.old.offset)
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
    return agreed;
}

static COLD void report_no_room(const struct round *round, const struct request *request)
{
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

static bool resize_in_place(const struct request *request)
{
    const struct heap_block *old = &request->old;
    if (old->offset == NO_BLOCK ||
        !heap_resize(partitions.allocator, old->offset, request->size, request->part.call))
        return false;
    if (partitions_reach(old->offset + request->size))
        return true;
    heap_resize(partitions.allocator, old->offset, old->size, old->allocated_by);
    return false;
}

static bool begin_request(const struct round *round)
{
    struct request agreed = agreed_request(round);
    size_t old = agreed.old.offset, offset = NO_BLOCK;
    if (agreed.size) {
        offset = resize_in_place(&agreed)
                     ? old
                     : new_block(agreed.part.call, agreed.size, agreed.alignment);
        if (offset == NO_BLOCK)
            report_no_room(round, &agreed);
    }
    /* Nothing can reuse it before the shares have copied it: that would take another round. */
    bool has_moved = old != NO_BLOCK && offset != NO_BLOCK && offset != old;
    if (has_moved || !agreed.size)
        heap_free(partitions.allocator, old, agreed.part.call);

    if (!agreed.size)
        return false;
    for (int rank = 0; rank < round->size; rank++) {
        request_at(round, rank)->offset = offset;
        request_at(round, rank)->size = agreed.size;
    }
    return offset != NO_BLOCK && (has_moved || agreed.wants_zeros) &&
           round_needs_help(round, agreed.size * (size_t)round->size);
}

static void share_request(const struct round *round, int rank)
{
    const struct request *request = request_at(round, rank);
    char *heap = job.pes[rank].heap;
    if (request->wants_zeros)
        os_zero(heap + request->offset, request->size);
    else if (request->old.offset != NO_BLOCK)
        memcpy(heap + request->offset, heap + request->old.offset,
               MIN(request->old.size, request->size));
}

static void notify(enum op_kind kind, const struct request *request, size_t offset, size_t size)
{
    observe_notice((struct op){.kind = kind, .call = request->part.call, .block = {offset, size}});
}

static void perform_request(struct op *op)
{
    struct request *request = op->arguments;
    struct members world = team_members(op->call, SHMEM_TEAM_WORLD);
    imply_quiet(op->call, &this_pe->shmem->default_context);
    join(&world, &request->part, &(struct effect){.flow = FLOW_ALL_TO_ALL});
    if (request->old.offset != NO_BLOCK && (!request->size || request->offset != NO_BLOCK))
        notify(OP_FREED, request, request->old.offset, request->old.size);
    if (request->offset != NO_BLOCK) {
        notify(OP_ALLOCATED, request, request->offset, request->size);
        collective_barrier(op->call, world.group, world.rank);
    }
}

static const struct collective allocating = {"allocation", begin_request, share_request};
static const struct collective resizing = {"reallocation", begin_request, share_request};
static const struct collective freeing = {"release", begin_request, NULL};

/* PE 0's answer if all PEs ask on the same terms, otherwise NO_BLOCK. */
static ALWAYS_INLINE size_t answer_in_huddle(struct call call, const struct collective *collective,
                                             struct terms terms, size_t answer)
{
    struct part part = {.collective = collective,
                        .terms = terms,
                        .call = call,
                        .group = this_pe->shmem->world.group,
                        .rank = this_pe->number};
    const size_t *first = (const void *)huddle(&part, &answer, sizeof answer).first;
    return first ? *first : NO_BLOCK;
}

/* The shortcuts for a few PEs. PE 0 alone uses the allocator, which so stays in its cache: it
 * allocates before the huddle and frees after it. Both fail, with the same blocks in use as before,
 * on whatever needs explaining. The terms are only compared, so they can carry the alignment and
 * the offset. */
static size_t allocate_in_huddle(struct call call, size_t size, size_t alignment)
{
    size_t offered = this_pe->number == 0 ? new_block(call, size, alignment) : NO_BLOCK;
    struct terms terms = {.root = __builtin_ctzl(alignment), .count = size};
    size_t offset = answer_in_huddle(call, &allocating, terms, offered);
    if (offered != NO_BLOCK && offset == NO_BLOCK)
        heap_free(partitions.allocator, offered, call);
    return offset;
}

static bool free_in_huddle(struct call call, size_t offset)
{
    struct heap_block block;
    bool is_to_free = this_pe->number == 0 && heap_find(partitions.allocator, offset, &block) &&
                      block.offset == offset && !block.is_freed;
    if (answer_in_huddle(call, &freeing, (struct terms){.count = offset},
                         is_to_free ? offset : NO_BLOCK) == NO_BLOCK)
        return false;
    if (is_to_free)
        heap_free(partitions.allocator, offset, call);
    return true;
}

static struct heap_block live_block(struct call call, void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)this_pe->heap;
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

static NOINLINE size_t change_in_round(struct call call, void *old, size_t size, size_t alignment,
                                       bool wants_zeros)
{
    struct members world = team_members(call, SHMEM_TEAM_WORLD);
    if (!old && !size)
        return NO_BLOCK;
    const struct collective *collective = !old ? &allocating : size ? &resizing : &freeing;
    struct request request = {
        .part = part_of(&world, collective),
        .old = old ? live_block(call, old) : (struct heap_block){.offset = NO_BLOCK},
        .size = size,
        .alignment = alignment,
        .wants_zeros = wants_zeros,
        .offset = NO_BLOCK,
    };
    if (job.is_observed)
        observe_call(call, perform_request, &request);
    else
        collective_run(&request.part);
    return request.offset;
}

void *change_heap(struct call call, void *old, size_t size, size_t alignment, bool wants_zeros)
{
    bool may_huddle = is_direct() && job.npes <= SMALL_GROUP_MEMBERS && !wants_zeros;
    size_t offset = NO_BLOCK;
    bool is_done = false;
    if (may_huddle && old && !size) {
        is_done = free_in_huddle(call, (uintptr_t)old - (uintptr_t)this_pe->heap);
    } else if (may_huddle && !old && size) {
        offset = allocate_in_huddle(call, size, alignment);
        is_done = offset != NO_BLOCK;
    }
    if (!is_done)
        offset = change_in_round(call, old, size, alignment, wants_zeros);

    void *block = offset == NO_BLOCK ? NULL : this_pe->heap + offset;
    if (UNLIKELY(job.options.debug))
        job_debug("%s(%p, %zu bytes) gives %p", call.routine, old, size, block);
    return block;
}

void *allocate_aligned_block(struct call call, size_t alignment, size_t size)
{
    initialized_state(call);
    bool is_power_of_two = alignment && !(alignment & (alignment - 1));
    if (size && (!is_power_of_two || (alignment < sizeof(void *) && job.options.check))) {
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
