/* A pointer that goes from one PE to another is good here, and means nothing on a cluster. Sending
 * one is legal, as for a dynamic window; following it is not, and a rebuilt program shows that. */
#pragma once

#include "core/job/job.h"
#include "core/job/op.h"

void sent_pointers_open(void);
void sent_pointers_close(void);

/* Before the op is performed: notes the words in its data that point into their sender's memory. */
void sent_pointers_note(const struct op *op);

extern INTERNAL _Atomic bool has_sent_pointers;

void judge_against_sent_pointers(const char *address, struct call call);

/* For one of the program's own accesses. */
static ALWAYS_INLINE void require_own_memory(const char *address, struct call call)
{
    if (UNLIKELY(atomic_load_explicit(&has_sent_pointers, memory_order_relaxed)))
        judge_against_sent_pointers(address, call);
}
