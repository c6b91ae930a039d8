/* Short call stacks. Unwinding takes microseconds, so a thread keeps each stack that it has met,
 * with the places of its return addresses. To see whether it is in that stack again, or whether one
 * of its functions has returned, it only compares those. Places are known on x86-64 alone, and
 * elsewhere no stack is kept. */
#pragma once

#include "core/call.h"

#include <stdbool.h>
#include <stddef.h>

enum { STACK_DEPTH = 6 };

struct call_stack {
    size_t count;
    /* The first is that of the call itself. Each leads into the function whose variables lie
     * between its place and the next one's. */
    struct return_slot {
        const void *address;
        const void *const *place;
    } slots[STACK_DEPTH];
    struct call_stack *sibling, *next; /* from the same line and depth; among all */
};

/* One thread's. */
struct known_stacks {
    struct stack_site *sites;
    size_t count;
};

/* The stack of a call that is under way on this thread, or NULL. It lasts for the job. Unwinding
 * may take the loader's lock, so the caller must hold no other. */
const struct call_stack *call_stack_of(struct known_stacks *known, struct call call);

/* The same afresh, on any processor. */
void call_stack_unwind(struct call_stack *stack, struct call call);

/* The slot that leads into the function which has this variable, or NULL. */
const struct return_slot *call_stack_frame_of(const struct call_stack *stack, const void *variable);

bool is_on_own_stack(const void *address);

/* Its stack must still exist. False is no proof that it is still running. */
bool frame_has_returned(const struct return_slot *frame);

void known_stacks_forget(struct known_stacks *known);
void call_stacks_close(void);
