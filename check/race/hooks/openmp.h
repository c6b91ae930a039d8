/* OpenMP, through the calls that gcc makes to libgomp. A section or a task may run on any thread,
 * so each is an agent of its own, whichever thread happens to run it. For the few constructs that
 * are not followed, the PE's threads are merged. */
#pragma once

#include "check/race/hooks/hook.h"

typedef void outlined(void *data);

/* Of one parallel region. The members serve only as keys. */
struct openmp_team {
    char start, end, ordered, copied, tasks;
    char barriers[2]; /* in turn, so that a fast thread's next arrival stays out of this one */
};

/* What a thread is running: its part of a region, or a task. */
struct scope {
    struct openmp_team *team;
    unsigned barriers_passed;
    const void *live_stack;         /* what is below was made inside the region */
    struct sibling_tasks *children; /* NULL until it has some */
    bool is_final;                  /* its tasks run at once, as part of it */
    void *host; /* in a section or a deferred task, the agent that it interrupts */
    bool knows_its_thread;
    char sections; /* the key of those that it has run */
};

/* NULL outside any region, and when the job is not checked. */
struct scope *current_scope(void);

/* Returns the one that it replaces. */
struct scope *enter_scope(struct scope *scope);

/* The keys of the calling thread, and of the barrier that the scope will meet next. */
const void *thread_key(void);
const void *barrier_key(const struct scope *scope);

/* A section or a task: it begins after the key, and is over by the team's next barrier. */
void begin_unit(struct scope *scope, const void *key);
void end_unit(struct scope *scope);

void family_release(struct sibling_tasks *family);

#define EXCLUSION(take, give, key, parameters, arguments) \
    WRAPPER(void, take, parameters)                       \
    {                                                     \
        REAL(take)(arguments);                            \
        shmemu_check_acquire(key);                        \
    }                                                     \
    WRAPPER(void, give, parameters)                       \
    {                                                     \
        shmemu_check_release(key);                        \
        REAL(give)(arguments);                            \
    }
