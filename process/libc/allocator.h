/* A PE's calls to the allocator heed its limits (memory_limit.h). Under --check, they also keep
 * core/heap/private_blocks.h up to date. */
#pragma once

/* Before any name is bound. */
void allocator_prepare(void);

/* What a PE gets for that name, or NULL. */
void *allocator_replace(const char *name);
