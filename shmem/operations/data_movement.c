/* Broadcast, collect and all-to-all. A member's share is to fill its own destination. */
#include "shmem/operations/data_movement.h"
#include "shmem/rules.h"

#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "core/job/ending.h"
#include "core/kernels/copy.h"
#include "core/memory.h"
#include "shmem/operations/layout.h"

#include <sys/param.h>

struct movement_part {
    struct part part;
    char *dest;
    const char *source;
    size_t bytes; /* from one member to one member */
    union {
        struct {
            size_t room, total;
            bool fits_everywhere;
        } collect;
        struct {
            ptrdiff_t dest_stride, source_stride;
        } all_to_all;
    };
};

static struct movement_part *member_at(const struct round *round, int rank)
{
    return (struct movement_part *)round->parts[rank];
}

/* A destination is symmetric, but any source is tolerated. */
static void list_source(const void *context, struct blame *blame)
{
    const struct movement_part *own = context;
    blame_consider(blame, (struct passed_buffer){part_pe(&own->part), own->part.call, "source",
                                                 own->source, own->bytes});
}

static struct movement_part movement_part_of(const struct members *members,
                                             const struct collective *collective,
                                             enum scalar scalar, void *dest, const void *source,
                                             size_t elements)
{
    struct movement_part own = {.part = part_of(members, collective),
                                .dest = dest,
                                .source = source,
                                .bytes = valid_size(members->call, elements, scalar_size(scalar))};
    own.part.terms.scalar = scalar;
    own.part.list_buffers = list_source;
    return own;
}

void require_destination(struct call call, struct region dest)
{
    translate_region(call, "destination", dest, this_pe->number, ACCESS_WRITE);
}

void expect_symmetric(struct call call, const char *role, struct region region)
{
    if (region.blocks == 1 && translate_quickly(region.start, region.block_size, this_pe))
        return;
    struct address_span extent = region_extent(region);
    if (!extent.length || translate_or_null(extent.lowest, extent.length, 0, ACCESS_READ))
        return;
    struct finding *finding = untranslatable(call, role, region.start, extent.length, ACCESS_READ);
    if (!region.start || symmetric_room(region.start, ACCESS_READ))
        finding_stop(finding);
    finding_tolerate(finding);
}

static void warn_of_count(const struct movement_part *root, const struct movement_part *member)
{
    struct finding *finding =
        finding_new(FINDING_COLLECTIVE_MISMATCH, "PEs meet in one broadcast with different counts");
    const struct movement_part *sides[] = {root, member};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        const struct part *part = &sides[side]->part;
        finding_site_noted(finding, part->group->pes[part->rank], part->call, "%s of %zu bytes",
                           part->call.routine, sides[side]->bytes);
    }
    finding_help(finding, "pass the root's count on every member; broadcast it first if need be");
    finding_tolerate(finding);
}

static bool begin_broadcast(const struct round *round)
{
    const struct movement_part *root = member_at(round, round->parts[round->worker]->terms.root);
    for (int rank = 0; rank < round->size; rank++)
        if (member_at(round, rank)->bytes != root->bytes) {
            warn_of_count(root, member_at(round, rank));
            break;
        }
    return round_needs_help(round, root->bytes * (size_t)round->size);
}

static void share_broadcast(const struct round *round, int rank)
{
    const struct movement_part *member = member_at(round, rank);
    const struct movement_part *root = member_at(round, member->part.terms.root);
    if (member->dest && member->dest != root->source)
        copy_bytes(member->dest, root->source,
                   root->bytes < member->bytes ? root->bytes : member->bytes);
}

static void send_and_leave(struct part *part, struct effect *effect)
{
    (void)effect;
    const struct movement_part *own = (struct movement_part *)part;
    struct movement_part *copy = allocate(1, sizeof *copy + own->bytes);
    *copy = *own;
    copy->dest = NULL;
    copy->source = (char *)(copy + 1);
    copy_bytes(copy + 1, own->source, own->bytes);
    if (own->dest && own->dest != own->source)
        copy_bytes(own->dest, own->source, own->bytes);
    collective_start_and_abandon(&copy->part);
}

int broadcast(const struct members *members, enum scalar scalar, void *dest, const void *source,
              size_t elements, int root)
{
    static const struct collective collective = {"broadcast", begin_broadcast, share_broadcast};
    struct call call = members->call;
    if (root < 0 || root >= members->group->size)
        fail(call, FINDING_BAD_PE, "the root is a position among the members, counted from 0",
             "the root of %s is %d, but the %s has %d PEs", call.routine, root,
             members->sync ? "active set" : "team", members->group->size);
    bool is_root = members->rank == root, receives = !is_root || !members->sync;
    struct movement_part own =
        movement_part_of(members, &collective, scalar, receives ? dest : NULL, source, elements);
    own.part.terms.root = root;
    if (!is_root)
        own.part.list_buffers = NULL;

    struct effect effect = {
        .flow = elements ? FLOW_ROOT_TO_ALL : FLOW_NONE,
        .pattern = PATTERN_BROADCAST,
        .source = region_of(source, scalar_size(scalar), is_root ? elements : 0),
        .result = region_of(dest, scalar_size(scalar), receives ? elements : 0),
    };
    require_destination(call, effect.result);
    expect_symmetric(call, "source", effect.source);
    if (is_root && own.bytes <= COLLECTIVE_EARLY_BYTES && roots_may_leave_early() &&
        collective_may_leave_early(members->group, members->rank))
        effect.run = send_and_leave;
    join(members, &own.part, &effect);
    require_same_buffers(members, elements ? dest : NULL, elements ? source : NULL, NULL);
    return 0;
}

/* Builds the result once, on the first member, for the others to copy in one piece. */
static bool begin_collect(const struct round *round)
{
    size_t total = 0, least_room = SIZE_MAX;
    for (int rank = 0; rank < round->size; rank++) {
        total += member_at(round, rank)->bytes;
        least_room = MIN(least_room, member_at(round, rank)->collect.room);
    }
    for (int rank = 0; rank < round->size; rank++) {
        member_at(round, rank)->collect.total = total;
        member_at(round, rank)->collect.fits_everywhere = total <= least_room;
    }
    if (!total || total > least_room)
        return false;
    char *end = member_at(round, 0)->dest;
    for (int rank = 0; rank < round->size; rank++) {
        copy_bytes(end, member_at(round, rank)->source, member_at(round, rank)->bytes);
        end += member_at(round, rank)->bytes;
    }
    return round_needs_help(round, total * (size_t)(round->size - 1));
}

static void share_collect(const struct round *round, int rank)
{
    const struct movement_part *member = member_at(round, rank);
    if (rank)
        copy_bytes(member->dest, member_at(round, 0)->dest, member->collect.total);
}

static void run_collect(struct part *part, struct effect *effect)
{
    collective_run(part);
    const struct movement_part *own = (struct movement_part *)part;
    size_t size = scalar_size(part->terms.scalar);
    effect->result = region_of(own->dest, size, own->collect.total / size);
    if (UNLIKELY(!own->collect.fits_everywhere)) {
        /* Those who lack the room say so, and the others have no result to go on with. */
        if (own->collect.room < own->collect.total)
            finding_stop(untranslatable(part->call, "destination", own->dest, own->collect.total,
                                        ACCESS_WRITE));
        thread_stop();
    }
}

int collect(const struct members *members, enum scalar scalar, void *dest, const void *source,
            size_t elements, enum collect_kind kind)
{
    static const struct collective collectives[] = {
        [COLLECT_ANY_COUNTS] = {"collect", begin_collect, share_collect},
        [COLLECT_EQUAL_COUNTS] = {"fcollect", begin_collect, share_collect},
    };
    struct call call = members->call;
    struct movement_part own =
        movement_part_of(members, &collectives[kind], scalar, dest, source, elements);
    own.collect.room = symmetric_room(dest, ACCESS_WRITE);
    size_t size = scalar_size(scalar);
    struct effect effect = {.flow = FLOW_ALL_TO_ALL,
                            .pattern = PATTERN_ALLGATHER,
                            .source = region_of(source, size, elements),
                            .run = run_collect};
    if (kind == COLLECT_EQUAL_COUNTS) {
        own.part.terms.count = elements;
        size_t total = valid_size(call, own.bytes, (size_t)members->group->size);
        effect.result = region_of(dest, size, total / size);
        effect.flow = elements ? FLOW_ALL_TO_ALL : FLOW_NONE;
    }
    require_destination(call,
                        effect.result.blocks ? effect.result : region_of(dest, size, elements));
    expect_symmetric(call, "source", effect.source);
    join(members, &own.part, &effect);
    require_same_buffers(members, own.collect.total ? dest : NULL, elements ? source : NULL, NULL);
    return 0;
}

static bool begin_all_to_all(const struct round *round)
{
    size_t bytes = member_at(round, round->worker)->bytes, size = (size_t)round->size;
    return bytes && round_needs_help(round, bytes * size * size);
}

static void share_all_to_all(const struct round *round, int rank)
{
    const struct movement_part *to = member_at(round, rank);
    size_t size = scalar_size(to->part.terms.scalar), elements = to->part.terms.count;
    ptrdiff_t to_stride = to->all_to_all.dest_stride;
    for (int other = 0; other < round->size; other++) {
        const struct movement_part *from = member_at(round, other);
        ptrdiff_t from_stride = from->all_to_all.source_stride;
        copy_strided(to->dest + other * (ptrdiff_t)elements * to_stride, to_stride,
                     from->source + rank * (ptrdiff_t)elements * from_stride, from_stride, size,
                     elements);
    }
}

static void list_strided_source(const void *context, struct blame *blame)
{
    const struct movement_part *own = context;
    const struct part *part = &own->part;
    size_t size = scalar_size(part->terms.scalar);
    struct address_span extent = region_extent(
        (struct region){(char *)own->source, size, part->terms.count * (size_t)part->group->size,
                        own->all_to_all.source_stride, size});
    blame_consider(blame, (struct passed_buffer){part_pe(part), part->call, "source", extent.lowest,
                                                 extent.length});
}

static struct region merged_if_contiguous(struct region region)
{
    if (region.stride != (ptrdiff_t)region.block_size)
        return region;
    return region_of(region.start, region.element_size,
                     region.blocks * region.block_size / region.element_size);
}

int all_to_all(const struct members *members, enum scalar scalar, void *dest, const void *source,
               ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t elements)
{
    static const struct collective collective = {"all-to-all", begin_all_to_all, share_all_to_all};
    struct call call = members->call;
    struct layout layout = {scalar_size(scalar), 1,
                            valid_size(call, elements, (size_t)members->group->size), dest_stride,
                            source_stride};
    struct region to = layout_region(call, &layout, dest, dest_stride);
    struct region from = layout_region(call, &layout, source, source_stride);
    require_destination(call, to);
    expect_symmetric(call, "source", from);
    check_strides(call, &layout);
    if (elements && dest == source && members->group->size > 1)
        fail(call, FINDING_BAD_ARGUMENT, "give it a separate array for the result",
             "%s cannot work in place, but its destination is its source", call.routine);

    struct movement_part own =
        movement_part_of(members, &collective, scalar, dest, source, elements);
    own.part.terms.count = elements;
    own.part.list_buffers = list_strided_source;
    own.all_to_all.dest_stride = to.stride;
    own.all_to_all.source_stride = from.stride;
    join(members, &own.part,
         &(struct effect){.flow = elements ? FLOW_ALL_TO_ALL : FLOW_NONE,
                          .pattern = PATTERN_ALLTOALL,
                          .source = merged_if_contiguous(from),
                          .result = merged_if_contiguous(to)});
    require_same_buffers(members, elements ? dest : NULL, elements ? source : NULL, NULL);
    return 0;
}
