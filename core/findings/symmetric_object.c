#include "core/findings/symmetric_object.h"

#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/symbols/symbols.h"

enum { LONGEST_UNDERRUN = 256, LONGEST_PADDING = 64 };

static struct symmetric_object block_near(size_t offset)
{
    struct heap_block block, next;
    bool is_found = heap_find(partitions.allocator, offset, &block);
    size_t past_end = LONGEST_UNDERRUN;
    if (is_found && offset - block.offset < block.size + past_end)
        past_end = offset - block.offset < block.size ? 0 : offset - block.offset - block.size;

    /* A negative index lands in the gap of the block before. */
    if (past_end && heap_find(partitions.allocator, offset + past_end, &next) &&
        next.offset > offset)
        block = next;
    else if (!is_found)
        return (struct symmetric_object){0};
    return (struct symmetric_object){this_pe->heap + block.offset, block.size, NULL,
                                     block.is_freed};
}

/* Bytes without a name may be a literal, or a variable whose symbol was stripped. They are taken
 * for padding only after a variable with debug information, where the next one's alignment accounts
 * for them. */
static const struct variable *variable_before_padding(size_t offset)
{
    const struct variable *before = NULL, *after = NULL;
    for (size_t step = 1; step < LONGEST_PADDING && !before; step++)
        before = symbols_variable_at(this_pe->executable, offset - step);
    if (!before || !before->file)
        return NULL;
    for (size_t step = 1; step < LONGEST_PADDING && !after; step++)
        after = symbols_variable_at(this_pe->executable, offset + step);
    if (!after)
        return NULL;
    size_t alignment = after->offset & -after->offset;
    return after->offset - before->offset - before->size < alignment ? before : NULL;
}

struct symmetric_object object_near(const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)this_pe->heap;
    if (offset < partitions.reach)
        return block_near(offset);
    if (!symmetric_room(address, ACCESS_READ))
        return (struct symmetric_object){0};
    offset = (uintptr_t)address - (uintptr_t)this_pe->image;
    const struct variable *variable = symbols_variable_at(this_pe->executable, offset);
    const struct segment *globals = program_segments[this_pe->executable].list;
    if (!variable && offset - globals->offset < globals->size)
        variable = variable_before_padding(offset);
    if (!variable)
        return (struct symmetric_object){0};
    return (struct symmetric_object){this_pe->image + variable->offset, variable->size,
                                     variable->name, false};
}

/* Its number within the region, and its distance from the region's start. */
struct region_element {
    size_t number, distance;
};

static struct region_element first_beyond(struct region region, size_t room)
{
    size_t block = 0;
    if (room >= region.block_size && region.stride > 0)
        block = (room - region.block_size) / (size_t)region.stride + 1;
    size_t block_start = block * (size_t)region.stride;
    size_t within = room > block_start ? (room - block_start) / region.element_size : 0;
    return (struct region_element){block * (region.block_size / region.element_size) + within,
                                   block_start + within * region.element_size};
}

void finding_overrun(struct finding *finding, struct region region)
{
    struct symmetric_object object = object_near(region.start);
    if (!object.start || !region.blocks || (region.blocks > 1 && region.stride <= 0))
        return;
    ptrdiff_t start = region.start - object.start, size = (ptrdiff_t)region.element_size;
    size_t room = (size_t)start < object.size ? object.size - (size_t)start : 0;
    if ((region.blocks - 1) * (size_t)region.stride + region.block_size <= room)
        return;
    struct region_element bad = first_beyond(region, room);
    const char *unit = size == 1 ? "byte" : "element";
    size_t count = region.blocks * (region.block_size / region.element_size);
    if (count > 1)
        finding_detail(finding, "of the call's %zu %ss, %s %zu is the first that does not fit",
                       count, unit, unit, bad.number);
    if (region.blocks > 1)
        finding_detail(finding, "the stride is %td %ss", region.stride / size, unit);

    ptrdiff_t byte = start + (ptrdiff_t)bad.distance;
    const char *name = object.name ? object.name : "the block";
    if (size > 1 && byte % size == 0)
        finding_detail(finding, "it would be at index %td, but %s holds %zu of %td bytes each",
                       byte / size, name, object.size / (size_t)size, size);
    else
        finding_detail(finding, "it would be at byte %td, but %s has %zu bytes", byte, name,
                       object.size);
}
