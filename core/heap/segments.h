/* An executable's loaded segments, which hold its global and static variables. Each is at the same
 * offset in the image of every PE that runs it, and that makes those variables symmetric. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

struct segment {
    size_t offset, size;
    bool is_writable;
};

enum { MAX_SEGMENTS = 16, MAX_EXECUTABLES = 256 };

/* By executable, filled in by the loader before any PE runs. There are none under shmemu_run.
 * OpenSHMEM has one file on all PEs, so its fast path reads the first. */
extern INTERNAL struct program_segments {
    CACHE_ALIGNED struct segment list[MAX_SEGMENTS]; /* the first holds .data and .bss */
    int count;
} program_segments[MAX_EXECUTABLES];

/* The one that holds this offset of an image, or NULL. */
const struct segment *segment_at(int executable, size_t offset);
