#include "core/heap/segments.h"

struct program_segments program_segments;

const struct segment *segment_at(size_t offset)
{
    for (int index = 0; index < program_segments.count; index++)
        if (offset - program_segments.list[index].offset < program_segments.list[index].size)
            return &program_segments.list[index];
    return NULL;
}
