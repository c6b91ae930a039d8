#include "check/race/call_stack.h"

#include "core/hash.h"
#include "core/job/job.h"
#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unwind.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_place((const struct site_place *)(key)))
#include <uthash.h>

enum { MOST_SIBLINGS = 16, MOST_STACKS_OF_A_THREAD = 1 << 14, MOST_FRAMES_OF_OURS = 40 };

struct stack_site {
    struct site_place {
        uintptr_t return_address, depth;
    } place;
    struct call_stack *stacks;
    int attempts;
    UT_hash_handle hh;
};

static struct call_stack *_Atomic all_stacks;

static unsigned hash_place(const struct site_place *place)
{
    return hash_serial(place->depth, place->return_address);
}

struct unwinding {
    struct call_stack *stack;
    const void *first;
    int skipped;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct unwinding *unwinding = argument;
    struct call_stack *stack = unwinding->stack;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (!stack->count && address != unwinding->first)
        return ++unwinding->skipped < MOST_FRAMES_OF_OURS ? _URC_NO_REASON : _URC_END_OF_STACK;
    /* A call pushes it just below the caller's stack pointer. */
    stack->slots[stack->count++] =
        (struct return_slot){address, (const void *const *)_Unwind_GetCFA(context) - 1};
    return stack->count < STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void call_stack_unwind(struct call_stack *stack, struct call call)
{
    *stack = (struct call_stack){0};
    _Unwind_Backtrace(add_frame, &(struct unwinding){stack, call.return_address, 0});
}

bool is_on_own_stack(const void *address)
{
    return (uintptr_t)address - (uintptr_t)this_thread->stack < this_thread->stack_size;
}

/* The place may be in any frame by now, or in none. */
__attribute__((no_sanitize("address", "thread"))) static bool holds(const struct return_slot *slot)
{
    return *(const void *const volatile *)slot->place == slot->address;
}

static bool is_current(const struct call_stack *stack)
{
    for (size_t index = 0; index < stack->count; index++)
        if (!holds(&stack->slots[index]))
            return false;
    return true;
}

static struct call_stack *new_stack(struct call call)
{
    struct call_stack *stack = allocate(1, sizeof *stack);
    call_stack_unwind(stack, call);
    /* A signal's frame, for one, has its return address elsewhere. */
    for (size_t index = 0; index < stack->count; index++)
        if (!is_on_own_stack(stack->slots[index].place) || !holds(&stack->slots[index]))
            stack->count = index;
    stack->next = atomic_exchange(&all_stacks, stack);
    return stack;
}

static bool are_places_known(void)
{
#ifdef __x86_64__
    return is_on_own_stack(__builtin_frame_address(0));
#else
    return false;
#endif
}

const struct call_stack *call_stack_of(struct known_stacks *known, struct call call)
{
    if (!are_places_known())
        return NULL;
    struct site_place place = {(uintptr_t)call.return_address,
                               (uintptr_t)__builtin_frame_address(0)};
    struct stack_site *site;
    HASH_FIND(hh, known->sites, &place, sizeof place, site);
    for (const struct call_stack *stack = site ? site->stacks : NULL; stack; stack = stack->sibling)
        if (is_current(stack))
            return stack;
    if (known->count == MOST_STACKS_OF_A_THREAD || (site && site->attempts == MOST_SIBLINGS))
        return NULL;
    if (!site) {
        site = allocate(1, sizeof *site);
        site->place = place;
        HASH_ADD(hh, known->sites, place, sizeof place, site);
    }
    known->count++;
    site->attempts++;
    struct call_stack *stack = new_stack(call);
    stack->sibling = site->stacks;
    return site->stacks = stack;
}

const struct return_slot *call_stack_frame_of(const struct call_stack *stack, const void *variable)
{
    for (size_t index = 0; stack && index + 1 < stack->count; index++)
        if ((uintptr_t)stack->slots[index].place < (uintptr_t)variable &&
            (uintptr_t)variable < (uintptr_t)stack->slots[index + 1].place)
            return &stack->slots[index];
    return NULL;
}

bool frame_has_returned(const struct return_slot *frame)
{
    return !holds(&frame[1]);
}

void known_stacks_forget(struct known_stacks *known)
{
    struct stack_site *site = known->sites;
    HASH_CLEAR(hh, known->sites);
    for (struct stack_site *next; site; site = next) {
        next = site->hh.next;
        free(site);
    }
}

void call_stacks_close(void)
{
    for (struct call_stack *stack = atomic_exchange(&all_stacks, NULL), *next; stack;
         stack = next) {
        next = stack->next;
        free(stack);
    }
}
