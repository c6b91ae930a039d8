#include "core/copy.h"

void copy_strided(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                  size_t block_size, size_t blocks)
{
    for (ptrdiff_t block = 0; block < (ptrdiff_t)blocks; block++)
        copy_bytes((char *)to + block * to_stride, (const char *)from + block * from_stride,
                   block_size);
}
