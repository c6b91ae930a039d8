#include "schedule/steps.h"

#include "core/system/os.h"
#include "schedule/decisions.h"
#include "schedule/runners.h"

enum { TICK_DURING_PAUSE_NANOSECONDS = 50000 };

static size_t pausing_threads;

static struct decision callers_decision(enum occasion occasion, const struct op_filter *awaited)
{
    return (struct decision){occasion, this_pe->number, runner_is_running(), awaited, 0};
}

/* Returns the first transition that is no step of a pending operation. */
static struct transition advance_as_decided(struct decision decision)
{
    for (;; decision.taken++) {
        struct transition next = decide(&decision);
        if (next.kind != TRANSITION_ADVANCE)
            return next;
        network_advance(next.pe, next.number);
    }
}

static void take(struct transition transition)
{
    if (transition.kind == TRANSITION_ADVANCE) {
        network_advance(transition.pe, transition.number);
    } else if (transition.kind == TRANSITION_RUN && transition.pe != this_pe->number) {
        runners_switch_to(transition.pe);
    } else if (transition.kind == TRANSITION_PAUSE) {
        _Atomic uint32_t never_changed = 0;
        pausing_threads++;
        scheduler_unlock();
        os_sleep_on(&never_changed, 0, transition.number);
        scheduler_lock();
        pausing_threads--;
    }
}

void step_at_call(struct call call)
{
    runner_note_step(call);
    take(advance_as_decided(callers_decision(AT_CALL, NULL)));
}

static bool is_any(const struct pending_op *pending, const void *unused)
{
    (void)pending;
    (void)unused;
    return true;
}

/* False if there can be none, because the job is over. */
static bool make_room(int pe)
{
    const struct op_filter any = {pe, is_any, NULL};
    for (struct decision decision = callers_decision(AT_DRAIN, &any);
         network_list(pe).count == MOST_PENDING_PER_PE; decision.taken++) {
        struct transition next = decide(&decision);
        if (next.kind == TRANSITION_NONE)
            return false;
        take(next);
    }
    return true;
}

static bool has_number(const struct pending_op *pending, const void *number)
{
    return pending->number == *(const uint64_t *)number;
}

void step_at_issue(struct pending_op *pending)
{
    int pe = pending->pe;
    if (!make_room(pe)) {
        pending_op_destroy(pending);
        return;
    }
    uint64_t number = network_next_number(pe);
    network_add(pending);
    take(advance_as_decided(
        callers_decision(AT_ISSUE, &(struct op_filter){pe, has_number, &number})));
}

static void step_until_empty(enum occasion occasion, const struct op_filter *awaited)
{
    for (size_t taken = 0; network_find(awaited, 0); taken++) {
        struct decision decision = callers_decision(occasion, awaited);
        decision.taken = taken;
        struct transition next = decide(&decision);
        if (next.kind == TRANSITION_NONE) /* the job is over */
            return;
        take(next);
    }
}

void step_until_complete(const struct op_filter *awaited)
{
    step_until_empty(AT_COMPLETION, awaited);
}

void step_until_drained(const struct op_filter *awaited)
{
    step_until_empty(AT_DRAIN, awaited);
}

/* When nobody can run and nothing is on its way, the job is finished or in a deadlock. The PEs then
 * go to sleep in the ordinary way, where the supervisor can prove it, and the result is -1. */
static int next_to_run(int last)
{
    struct decision decision = {AT_BLOCK, last, .may_switch = true};
    struct transition next = advance_as_decided(decision);
    if (next.kind != TRANSITION_RUN && runners_skip_to_deadline())
        next = advance_as_decided(decision);
    if (next.kind == TRANSITION_RUN)
        return next.pe;
    runners_set_free();
    return -1;
}

void step_at_start(void)
{
    runners_hand_over(next_to_run(-1));
}

bool step_at_block(const struct wait *wait)
{
    if (!runner_is_running())
        return false;
    runner_set_wait(wait);
    int next = next_to_run(this_pe->number);
    if (next >= 0)
        runners_switch_to(next);
    runner_set_wait(NULL);
    return runners_are_serialized();
}

void step_at_exit(int pe)
{
    if (!runners_are_serialized())
        return;
    /* The job may be over before the last PE gets here, so that one must add nothing to the log. */
    if (!runner_leave(pe)) {
        runners_set_free();
        return;
    }
    int next = runners_running().pe == pe ? next_to_run(pe) : -1;
    if (next >= 0)
        runners_hand_over(next);
}

uint64_t step_at_tick(void)
{
    if (!network_count())
        return 0;
    /* A completion is spacing its deliveries out, and this one would close the gap. */
    if (pausing_threads)
        return TICK_DURING_PAUSE_NANOSECONDS;
    return advance_as_decided((struct decision){AT_TICK, .pe = -1}).number;
}
