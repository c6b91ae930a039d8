/* The observer seam: all that core/ and the APIs know of checking, scheduling and tracing.
 *
 * When job.is_observed, an operation is written down as a struct op and passed through the
 * observers in turn. Each wraps the rest: it does what it likes before and after observe_rest, and
 * the scheduler may keep a copy to pass on later. The last step is the op's own perform. */
#pragma once

#include "core/job/job.h"
#include "core/job/op.h"
#include "core/job/selection.h"

/* What core/ and the APIs ask of the one observer that schedules. */
struct scheduling {
    size_t (*choose)(size_t count); /* a number below it; under any lock */
    bool (*is_serializing)(void); /* one PE runs at a time, until soon after the end is requested */
    bool (*has_pending_ops)(void);   /* some are issued and not yet performed */
    void (*yield)(struct call call); /* the program may be polling, so others get their turn */
    /* See the two observe_ routines. NULL in one that leaves those to the calls. */
    size_t (*select)(const struct selection *selection);
    int (*answer_probe)(const struct op *probe, const struct wait *wait, bool takes);
};

struct observer {
    /* On the supervisor, before any PE runs. Having said why, returns false to refuse the job. */
    bool (*open)(void);
    void (*wrap)(struct op *op, const struct observer *const *rest);
    /* On the supervisor, however the job ended, after its findings are printed. If it ended early
     * and owns the process, PEs may still be running, so nothing that they use may be freed. */
    void (*close)(struct outcome outcome);
    const struct scheduling *scheduling; /* may be NULL */
    /* See observers_rule_out_order. May be NULL. */
    bool (*rules_out_order)(const struct piggyback *earlier, const struct piggyback *later);
};

/* The list is outermost first, and ends with NULL. If one refuses, the earlier ones are closed. */
bool observers_open(const struct observer *const *observers);
void observers_close(struct outcome outcome);

/* While either holds, PEs that all wait are not in a deadlock. */
bool observers_are_serializing(void);
bool observers_have_pending_ops(void);

/* Whether they may defer operations and make choices. */
bool observers_schedule(void);

/* Where the standard leaves it open which of several to take, a call takes the first, unless the
 * observers schedule. Then it lists them, and asks for a number below their count. */
size_t observe_choice(size_t count);

/* Whether they decide how each wait, test and probe ends. Then the next two block until they have.
 */
bool observers_select(void);
/* An index that is met, or one of the two other answers. A request may have to be made complete. */
size_t observe_selection(const struct selection *selection);
/* The sender to find. With `takes`, the probe removes the message. */
int observe_probing(const struct op *probe, const struct wait *wait, bool takes);

/* The program may be waiting in a loop of its own, as if with a test that missed. */
void observe_poll(struct call call);

/* Whether it is certain that no synchronization puts one send or receive before the other, however
 * they were timed in this run. With NULL, the later is the calling thread's present. */
bool observers_rule_out_order(const struct piggyback *earlier, const struct piggyback *later);

/* Programs make updates by the million, and writing one down costs many times as much as performing
 * it. So this, unless it is NULL, is asked first. If it returns true, it has done all that the
 * observers would, and the caller performs the update itself. Otherwise the update becomes an op.
 */
extern INTERNAL bool (*observers_pass)(const struct update *update);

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
