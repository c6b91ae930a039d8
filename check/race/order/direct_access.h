/* What a PE's loads and stores can reach: its own symmetric memory, others' through shmem_ptr, and
 * MPI's shared windows. PEs can synchronize there without the library. */
#pragma once

#include "check/race/order/agent.h"
#include "core/heap/partition.h"

struct direct_access {
    uintptr_t heaps_start, heaps_size;
    _Atomic bool reaches_other_globals; /* those may be anywhere */
    _Atomic bool has_pointers, has_shared_windows;
};

extern __attribute__((visibility("hidden"))) struct direct_access direct_access;

static ALWAYS_INLINE bool may_be_symmetric(uintptr_t address)
{
    const struct segment *globals = program_segments[this_pe->executable].list;
    return address - direct_access.heaps_start < direct_access.heaps_size ||
           address - (uintptr_t)this_pe->image - globals->offset < globals->size ||
           atomic_load_explicit(&direct_access.reaches_other_globals, memory_order_relaxed);
}

static inline bool pes_share_memory(void)
{
    return direct_access.has_pointers || direct_access.has_shared_windows;
}

static inline bool may_hold_globals(uintptr_t start, size_t size)
{
    const struct segment *segment = program_segments[this_pe->executable].list;
    uintptr_t globals = (uintptr_t)this_pe->image + segment->offset;
    return globals - start < size || start - globals < segment->size;
}

void direct_access_open(void);
void direct_access_close(void);

/* The rest need the detector's lock. */
void direct_access_note_pointer(struct agent *agent, const void *remote);

/* The agent has acquired what a store to this variable released. */
void direct_access_note_acquire(struct agent *agent, const void *variable);

/* A wait has ended with no new operation behind its value. It may have been stored through a
 * pointer, so the agent is taken to have heard from every PE that has one. */
void direct_access_explain_wakeup(struct agent *agent);
