/* Which of a PE's threads may make a call, and which calls may be under way at the same time. */
#pragma once

#include "core/job/job.h"
#include "core/job/op.h"

void threads_open(void);
void threads_close(void);

/* Whether this thread may use the context, whatever the others are doing. */
static inline bool threads_may_share(const struct threading *threading,
                                     const struct completion_queue *context)
{
    uint64_t thread = this_thread->id;
    return (threading->level == THREADS_MULTIPLE ||
            (threading->level <= THREADS_FUNNELED && threading->initializer == thread)) &&
           (context->is_private ? context->creator == thread : !context->is_serialized);
}

/* Around an operation. If the first returns true, the second must follow. */
bool threads_enter(const struct op *op);
void threads_leave(const struct op *op);
