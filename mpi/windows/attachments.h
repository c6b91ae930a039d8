/* The memory that a rank has attached to a dynamic window. The caller locks.
 *
 * Attachments are found by their start in a hash table, and by any of their bytes in a search tree.
 * The standard forbids overlaps and libraries allow them, so one that overlaps the tree's is kept
 * in a list beside it. */
#pragma once

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed. */
struct attachments {
    struct attachment *by_start, *overlapping;
    void *disjoint; /* for tsearch */
};

void attachments_add(struct attachments *attachments, uintptr_t start, size_t size,
                     struct call call);

/* Removes the latest with that start, and tells whether there was one. */
bool attachments_remove(struct attachments *attachments, uintptr_t start);

/* The call that attached the address, or NULL. */
const struct call *attachments_cover(const struct attachments *attachments, uintptr_t address);

void attachments_clear(struct attachments *attachments);
