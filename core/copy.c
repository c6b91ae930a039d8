/* A strided copy is one memmove if it is contiguous. Otherwise a vector kernel takes as much as it
 * can, and an unrolled loop takes the rest. */
#include "core/copy.h"

#include "core/copy_kernels.h"

enum { UNROLLED_BLOCKS = 8, FEWEST_FOR_VECTORS = 32 };

static ALWAYS_INLINE void copy_in_order(struct strided_copy copy, size_t block_size)
{
    ptrdiff_t to = 0, from = 0;
    for (; copy.blocks >= UNROLLED_BLOCKS; copy.blocks -= UNROLLED_BLOCKS) {
#pragma GCC unroll 8
        for (int step = 0; step < UNROLLED_BLOCKS; step++) {
            copy_bytes(copy.to + to, copy.from + from, block_size);
            to += copy.to_stride;
            from += copy.from_stride;
        }
    }
    for (; copy.blocks; copy.blocks--, to += copy.to_stride, from += copy.from_stride)
        copy_bytes(copy.to + to, copy.from + from, block_size);
}

static void copy_by_size(struct strided_copy copy)
{
    switch (copy.block_size) {
    case 1:
        copy_in_order(copy, 1);
        break;
    case 2:
        copy_in_order(copy, 2);
        break;
    case 4:
        copy_in_order(copy, 4);
        break;
    case 8:
        copy_in_order(copy, 8);
        break;
    case 16:
        copy_in_order(copy, 16);
        break;
    default:
        copy_in_order(copy, copy.block_size);
    }
}

static bool goes_forward_without_overlap(const struct strided_copy *copy)
{
    if (copy->to_stride <= 0 || copy->from_stride <= 0)
        return false;
    size_t to_length = (copy->blocks - 1) * (size_t)copy->to_stride + copy->block_size;
    size_t from_length = (copy->blocks - 1) * (size_t)copy->from_stride + copy->block_size;
    uintptr_t to = (uintptr_t)copy->to, from = (uintptr_t)copy->from;
    return to - from >= from_length && from - to >= to_length;
}

static size_t copy_with_vectors(const struct strided_copy *copy)
{
    size_t done = 0;
    for (const struct copy_kernel *kernel = copy_kernels; kernel->name && !done; kernel++)
        if (kernel->is_supported() && kernel->is_suitable())
            done = kernel->copy(copy);
    return done;
}

void copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                  size_t block_size, size_t blocks)
{
    if (!blocks || !block_size)
        return;
    struct strided_copy copy = {to, from, to_stride, from_stride, block_size, blocks};
    if (goes_forward_without_overlap(&copy)) {
        if (to_stride == from_stride && (size_t)to_stride == block_size) {
            copy_bytes(to, from, blocks * block_size);
            return;
        }
        size_t done = blocks >= FEWEST_FOR_VECTORS ? copy_with_vectors(&copy) : 0;
        copy.to += (ptrdiff_t)done * to_stride;
        copy.from += (ptrdiff_t)done * from_stride;
        copy.blocks -= done;
    }
    copy_by_size(copy);
}
