/* The runtime's own allocations. They never return NULL: out of memory, the process ends with
 * status 2. Release them with free. */
#pragma once

#include "core/compiler.h"

#include <stddef.h>

/* Zeroed. */
void *allocate(size_t count, size_t size);
/* Zeroed, and on cache lines of its own. */
void *allocate_aligned(size_t count, size_t size);
void *reallocate(void *old, size_t count, size_t size);
char *format_text(const char *format, ...) PRINTF_LIKE(1, 2);

/* A job has more to do than to exit: the handler ends it in good order, and does not return. */
void memory_on_failure(void (*handler)(const char *reason));

static inline size_t round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}
