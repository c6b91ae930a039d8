#include "core/heap/segments.h"

struct program_segments program_segments[MAX_EXECUTABLES];

const struct segment *segment_at(int executable, size_t offset)
{
    const struct program_segments *segments = &program_segments[executable];
    for (int index = 0; index < segments->count; index++)
        if (offset - segments->list[index].offset < segments->list[index].size)
            return &segments->list[index];
    return NULL;
}
