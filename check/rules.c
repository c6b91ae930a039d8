#include "check/rules.h"

#include "check/arguments.h"
#include "check/threads.h"
#include "check/unwritten.h"

static bool open_rules(void)
{
    threads_open();
    return true;
}

static void close_rules(struct outcome outcome)
{
    (void)outcome;
    if (!job.program->owns_process)
        threads_close();
}

static void wrap(struct op *op, const struct observer *const *rest)
{
    /* The exit handlers of shmem_global_exit run whatever the other threads were doing. */
    if (!this_thread || this_thread->is_ending_job) {
        observe_rest(op, rest);
        return;
    }
    /* The bounds of other memory are not known here. */
    bool has_arguments = op->is_symmetric;
    bool is_collective = has_arguments && op->kind == OP_COLLECTIVE;
    bool has_entered = op->threading && threads_enter(op);
    if (has_arguments)
        require_valid_arguments(op);
    require_written(op);

    /* How much shmem_collect delivers is known only afterwards. */
    bool lacks_result = is_collective && !op->collective.result.region.blocks;
    observe_rest(op, rest);
    if (lacks_result && op->collective.result.region.blocks)
        require_valid_arguments(op);
    if (has_entered)
        threads_leave(op);
}

const struct observer rules_observer = {open_rules, wrap, close_rules, NULL, NULL};
