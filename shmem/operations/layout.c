#include "shmem/operations/layout.h"

#include "core/findings/finding.h"
#include "core/findings/symmetric_object.h"
#include "core/findings/translate.h"
#include "shmem/state.h"

void check_strides(struct call call, const struct layout *layout)
{
    bool is_dest = layout->dest_stride < layout->source_stride;
    ptrdiff_t stride = is_dest ? layout->dest_stride : layout->source_stride;
    if (!layout->blocks || !layout->block_elements ||
        (stride > 0 && (size_t)stride >= layout->block_elements))
        return;
    struct finding *finding = finding_new(
        FINDING_BAD_ARGUMENT, "the %s stride of %s is %td, and must be at least %zu",
        is_dest ? "destination" : "source", call.routine, stride, layout->block_elements);
    finding_site(finding, this_pe->number, call);
    finding_help(finding,
                 "a stride is the distance in elements from the start of one %s to the "
                 "start of the next",
                 layout->block_elements > 1 ? "block" : "element");
    finding_tolerate(finding);
}

static size_t magnitude(ptrdiff_t number)
{
    return number < 0 ? -(size_t)number : (size_t)number;
}

struct region strided_region(struct call call, const struct layout *layout, const void *start,
                             ptrdiff_t stride)
{
    size_t block_size = valid_size(call, layout->block_elements, layout->element_size);
    if (!block_size || !layout->blocks)
        return region_of(start, layout->element_size, 0);
    size_t step = valid_size(call, magnitude(stride), layout->element_size);
    valid_size(call, layout->blocks, step > block_size ? step : block_size);
    return (struct region){(char *)start, block_size, layout->blocks,
                           stride * (ptrdiff_t)layout->element_size, layout->element_size};
}

struct address_span region_extent(struct region region)
{
    if (!region.blocks)
        return (struct address_span){region.start, 0};
    size_t to_last = (region.blocks - 1) * magnitude(region.stride);
    uintptr_t lowest = (uintptr_t)region.start - (region.stride < 0 ? to_last : 0);
    return (struct address_span){(char *)lowest, to_last + region.block_size};
}

struct region translate_any_region(struct call call, const char *role, struct region region, int pe,
                                   enum access access)
{
    if (!region.blocks)
        return region;
    struct address_span extent = region_extent(region);
    char *lowest = translate_or_null(extent.lowest, extent.length, pe, access);
    if (!lowest) {
        struct finding *finding = untranslatable(call, role, region.start, extent.length, access);
        finding_overrun(finding, region);
        finding_stop(finding);
    }
    region.start = lowest + (region.start - extent.lowest);
    return region;
}
