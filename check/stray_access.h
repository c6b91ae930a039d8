/* A rebuilt program's own loads and stores, past a block of the symmetric heap or in a freed one.
 *
 * Such words have no history in the race detector's shadow, and an access to a word with none never
 * hits an inline cache. So the detector's slow path sees them all, and asks here. */
#pragma once

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>

/* For any address. The call has no routine for a plain load or store. */
void judge_own_access(const char *start, size_t size, bool writes, struct call call);
