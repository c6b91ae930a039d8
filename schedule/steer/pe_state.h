/* A digest of all that decides what the calling PE does next: its registers at the call, its stack,
 * variables and heaps. What the kernel keeps for it, and what it has mapped itself, is left out. */
#pragma once

#include "core/job/op.h"

/* Follows the symmetric heap. */
void pe_state_take_notice(const struct op *op);

size_t pe_state_size(void);

/* Inside that call. 0 if it cannot be told. */
uint64_t pe_state_digest(struct call call);
