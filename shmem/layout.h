/* Strided arguments: from counts in elements to checked regions of bytes. */
#pragma once

#include "core/op.h"
#include "core/partition.h"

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

/* With one of the layout's strides. A size that overflows is a finding. */
struct region layout_region(struct call call, const struct layout *layout, const void *start,
                            ptrdiff_t stride);

/* The same region on that PE, or a finding. An empty one is left as it is. */
struct region translate_region(struct call call, const char *role, struct region region, int pe,
                               enum access access);

/* The addresses that a region lies between. */
struct extent {
    char *lowest;
    size_t length;
};

struct extent region_extent(struct region region);
