/* Whose buffer a fault is in.
 *
 * Whichever PE comes last copies for the others, so a bad buffer often faults in another PE's call,
 * or in a later call of its own PE. A thread therefore notes whose buffers it is about to touch.
 * That costs three stores; they are listed only after a fault. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"

#include <stdatomic.h>
#include <stddef.h>

struct passed_buffer {
    int pe;
    struct call call; /* that was given it */
    const char *role; /* "receive buffer" */
    const void *start;
    size_t size; /* up to its last byte, with any gaps */
};

struct blame;

/* Calls blame_consider for each buffer. It runs in a signal handler. */
typedef void buffer_lister(const void *context, struct blame *blame);

void blame_consider(struct blame *blame, struct passed_buffer buffer);

/* For a lister that has too many buffers to list: the address of the fault, or NULL. */
const void *blame_address(const struct blame *blame);

extern THREAD_LOCAL struct buffers_in_use {
    buffer_lister *list;
    const void *context;
} buffers_in_use;

/* The two do not nest. */
static ALWAYS_INLINE void begin_using_buffers(buffer_lister *list, const void *context)
{
    buffers_in_use = (struct buffers_in_use){list, context};
    atomic_signal_fence(memory_order_seq_cst);
}

static ALWAYS_INLINE void end_using_buffers(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    buffers_in_use.list = NULL;
}

/* In the handler of a memory fault. The result's role is NULL if no buffer in use is the cause. */
struct passed_buffer blame_for_fault(const void *address);
