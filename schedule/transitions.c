#include "schedule/transitions.h"

#include "schedule/runners.h"

size_t transitions_count(void)
{
    return (size_t)job.npes + network_count();
}

static const struct pending_op *pending_at(size_t index)
{
    int pe = 0;
    for (index -= (size_t)job.npes; index >= network_list(pe).count; pe++)
        index -= network_list(pe).count;
    return network_list(pe).ops[index];
}

static struct transition step_of(const struct pending_op *pending)
{
    return (struct transition){TRANSITION_ADVANCE, pending->pe, pending->number};
}

struct transition transition_at(size_t index)
{
    return index < (size_t)job.npes ? transition_to_run((int)index) : step_of(pending_at(index));
}

/* Once the job is over, the buffers of pending operations may be gone. */
static bool can_be_performed_here(const struct pending_op *pending)
{
    return !job.is_over &&
           (!pending->op.needs_own_thread || (this_thread && this_thread->id == pending->thread));
}

static bool may_run(const struct decision *decision, int pe)
{
    if (decision->occasion == AT_DRAIN || decision->occasion == AT_TICK)
        return false;
    if (pe == decision->pe && decision->occasion != AT_BLOCK)
        return decision->occasion != AT_COMPLETION;
    return decision->may_switch && runner_can_run(pe);
}

bool transition_is_enabled(const struct decision *decision, size_t index)
{
    if (index < (size_t)job.npes)
        return may_run(decision, (int)index);
    const struct pending_op *pending = pending_at(index);
    return can_be_performed_here(pending) && network_first_in_line(pending) == pending;
}

struct transition transition_first_enabled(const struct decision *decision, size_t index)
{
    for (; index < transitions_count(); index++)
        if (transition_is_enabled(decision, index))
            return transition_at(index);
    return (struct transition){.kind = TRANSITION_NONE};
}

struct transition transition_towards(const struct pending_op *pending)
{
    pending = network_first_in_line(pending);
    return can_be_performed_here(pending) ? step_of(pending)
                                          : (struct transition){.kind = TRANSITION_NONE};
}
