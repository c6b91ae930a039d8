/* Waiting. Every blocking call waits here, so one place knows who waits, where and for what. */
#pragma once

#include "core/call.h"
#include "core/system/bell.h"
#include "core/waiting/oversubscription.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* What a sleeper can count on from those who end its wait (core/system/bell.h). */
enum ringing {
    /* Each rings after a seq_cst write, so the sleeper may sleep for as long as it takes. */
    RUNG_SURELY,
    /* Some ring no bell, so the sleeper wakes now and then to look again. */
    RUNG_MOSTLY,
    /* The same, and the rest ring after a weaker write, as a put does. So the sleeper first forces
     * a barrier on them. */
    RUNG_LIGHTLY,
};

/* Embed it in a record of what is awaited, and recover that with CONTAINER_OF. */
struct wait {
    struct call call;
    /* Changes nothing, and works on any thread: the deadlock proof asks it too. */
    bool (*is_over)(const struct wait *wait);
    /* Completes "waits in <routine> ...", as in "for flag (now 0) to equal 1"; further lines may
     * follow. Also on any thread. Waiters with the same line and text are reported as one. */
    void (*describe)(const struct wait *wait, FILE *out);
    struct bell *bell;
    enum ringing ringing;
};

/* Spins, then yields, then sleeps, until the wait is over. */
void wait_until_over(const struct wait *wait);

/* Where a few nanoseconds count, a caller may first look at its condition so many times, with
 * os_spin_pause in between, and only then describe its wait. */
static ALWAYS_INLINE int spins_before_waiting(void)
{
    enum { SPINS = 32 };
    return is_oversubscribed() || job.is_observed ? 0 : SPINS;
}

/* Tells the supervisor what the calling thread sleeps in, or with NULL that it has woken. For an
 * observer that parks waiters itself. */
void wait_publish(const struct wait *wait);

/* Has each sleeper look at its condition again. After job_declare_over they stop. */
void wait_wake_all(void);
