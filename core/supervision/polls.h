/* What polling loops await, for the report of a timeout or an interruption.
 *
 * A test's arguments are good only during its call, so the supervisor cannot look at them. It asks
 * instead, and each thread describes the tests that it misses from then on. */
#pragma once

#include "core/job/job.h"
#include "core/waiting/wait.h"

extern INTERNAL _Atomic bool polls_are_asked_for;

/* After a test has missed: whether to call poll_describe. */
static ALWAYS_INLINE bool poll_is_asked_for(void)
{
    atomic_store_explicit(&this_thread->has_polled, true, memory_order_relaxed);
    return UNLIKELY(atomic_load_explicit(&polls_are_asked_for, memory_order_relaxed));
}

/* Uses the wait's call and description. */
COLD void poll_describe(const struct wait *wait);

/* poll_missed, for a test that has its wait at hand. */
static inline void poll_missed_in(const struct wait *wait)
{
    if (poll_is_asked_for())
        poll_describe(wait);
    poll_missed();
}

/* On the supervisor. Takes no time unless a thread that has missed a test is awake. */
void polls_ask(void);

/* Adds a site for a thread that answered, and tells whether it did. The note begins with subject.
 */
struct finding;
bool polls_add_site(struct finding *finding, const struct thread *thread, const char *subject);

void polls_forget(void);
