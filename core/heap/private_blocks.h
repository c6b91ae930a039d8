/* The blocks that each PE has from malloc and its relatives, kept under --check. Each function
 * works on the calling PE's, and does nothing on a thread of no PE. */
#pragma once

#include "core/job/op.h"

#include <stdbool.h>
#include <stddef.h>

struct private_block {
    const char *start;
    size_t size;              /* that was asked for */
    const void *allocated_at; /* a return address */
};

/* Until this is called, nothing is kept. For a job that owns its process. */
void private_blocks_open(void);

/* The start may be NULL. Returns it. */
void *private_block_add(void *start, size_t size, const void *allocated_at);
/* Before the block is freed. Returns what was known of it, or zeros. */
struct private_block private_block_remove(const void *start);

/* For a block that was allocated on behalf of another call. */
void private_block_attribute(const void *start, const void *allocated_at);

/* The block that holds the address. */
bool private_block_find(const void *address, struct private_block *found);
/* The same among another PE's. */
bool private_block_find_on(int pe, const void *address, struct private_block *found);

/* The visitor must not allocate. */
void private_blocks_visit(region_visitor *visit, void *context);
