/* Fresh symmetric and window memory holds garbage on a cluster, and here would mostly hold zeros.
 * So --check and --chaos fill it with a pattern. An aligned word that still holds all of the
 * pattern counts as unwritten. That needs no record, and is right whoever writes the word. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A NaN as a double or as two floats, no address, and large as any integer. As a double it is a
 * signalling one, so that arithmetic changes it and a result does not pass for a copy. */
#define FRESH_WORD UINT64_C(0x7ff1e3b57f93a6c9)

/* Does nothing in other modes. A large block is filled only at its two ends, so that it takes no
 * memory until it is used. */
void fresh_fill(void *start, size_t size);

/* Whether the word that holds the address is unwritten. Another thread may be writing it. */
__attribute__((no_sanitize("address", "thread"))) static inline bool is_fresh(const void *address)
{
    return *(const volatile uint64_t *)((uintptr_t)address & -(uintptr_t)sizeof(uint64_t)) ==
           FRESH_WORD;
}
