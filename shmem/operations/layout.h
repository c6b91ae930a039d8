/* Strided arguments: from counts in elements to checked regions of bytes. */
#pragma once

#include "core/heap/partition.h"
#include "core/job/op.h"

/* As the program gives it. */
struct layout {
    size_t element_size;
    size_t block_elements, blocks;
    ptrdiff_t dest_stride, source_stride; /* in elements */
};

static inline struct layout contiguous_layout(size_t element_size, size_t elements)
{
    return (struct layout){element_size, elements, 1, 0, 0};
}

/* The standard has strides no smaller than a block; libraries run smaller ones all the same. */
void check_strides(struct call call, const struct layout *layout);

/* The general cases of the next two. Those are inline because every observed transfer uses them,
 * and a region that is returned through memory stalls the processor. */
struct region strided_region(struct call call, const struct layout *layout, const void *start,
                             ptrdiff_t stride);
struct region translate_any_region(struct call call, const char *role, struct region region, int pe,
                                   enum access access);

/* With one of the layout's strides. A size that overflows is a finding. */
static ALWAYS_INLINE struct region layout_region(struct call call, const struct layout *layout,
                                                 const void *start, ptrdiff_t stride)
{
    ptrdiff_t bytes;
    if (layout->blocks == 1 &&
        !__builtin_mul_overflow(layout->block_elements, layout->element_size, &bytes))
        return region_of(start, layout->element_size, layout->block_elements);
    return strided_region(call, layout, start, stride);
}

/* The same region on that PE, or a finding. An empty one is left as it is. */
static ALWAYS_INLINE struct region translate_region(struct call call, const char *role,
                                                    struct region region, int pe,
                                                    enum access access)
{
    char *start = region.blocks == 1
                      ? translate_quickly(region.start, region.block_size, &job.pes[pe])
                      : NULL;
    region.start = start ? start : translate_any_region(call, role, region, pe, access).start;
    return region;
}

/* The addresses that a region lies between. */
struct address_span {
    char *lowest;
    size_t length;
};

struct address_span region_extent(struct region region);
