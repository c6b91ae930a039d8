/* Under --check, a PE's calls to the allocator also keep core/heap/private_blocks.h up to date. */
#pragma once

#include "process/libc/replacement.h"

/* Before any name is bound. */
void allocator_prepare(void);

/* Empty unless blocks are being kept. */
extern const struct replacement *allocator_replacements;
