/* The observer seam: all that core/ and the APIs know of checking, chaos and tracing.
 *
 * When job.is_observed, an operation is written down as a struct op and passed through the
 * observers in turn. Each wraps the rest: it does what it likes before and after observe_rest, and
 * chaos may keep a copy to pass on later. The last step is the op's own perform. */
#pragma once

#include "core/job/job.h"
#include "core/job/op.h"

struct observer {
    /* On the supervisor, before any PE runs. Having said why, returns false to refuse the job. */
    bool (*open)(void);
    void (*wrap)(struct op *op, const struct observer *const *rest);
    /* On the supervisor, however the job ended, after its findings are printed. If it ended early
     * and owns the process, PEs may still be running, so nothing that they use may be freed. */
    void (*close)(struct outcome outcome);
};

/* The list is outermost first, and ends with NULL. If one refuses, the earlier ones are closed. */
bool observers_open(const struct observer *const *observers);
void observers_close(struct outcome outcome);

/* Performs the op, through whichever observers are on. */
void observe(struct op *op);

static inline void observe_rest(struct op *op, const struct observer *const *rest)
{
    if (*rest)
        (*rest)->wrap(op, rest + 1);
    else if (op->perform)
        op->perform(op);
}

/* For an op with nothing to perform and no peer. */
static ALWAYS_INLINE void observe_notice(struct op notice)
{
    if (UNLIKELY(job.is_observed)) {
        notice.peer = -1;
        observe(&notice);
    }
}
