/* Serializes the PEs: one runs at a time, and the scheduler switches between them inside library
 * calls. Nothing then depends on timing, so a schedule replays.
 *
 * That ends for good when a PE cannot be made to wait, or when none can go on. All threads then run
 * freely. */
#pragma once

#include "core/waiting/wait.h"

void runners_open(void);
void runners_close(void);

/* These three need no lock, which a crashed thread may hold. */
bool runners_are_serialized(void);
void runners_set_free(void);
/* Counts an operation. When one PE ends the job, the others run on for some; a clock would not
 * replay. */
bool runner_outlasts_the_end(void);

/* One lock guards the runners, the network and the strategy. All routines below need it. */
void scheduler_lock(void);
bool scheduler_try_lock(void);
void scheduler_unlock(void);
bool scheduler_lock_is_mine(void);

/* Whether PEs are serialized, and the caller is the one that runs. A signal handler may call the
 * library on any other. */
bool runner_is_running(void);

/* Whether the PE has neither ended nor a wait that is not over. */
bool runner_can_run(int pe);

/* A main thread begins, and sleeps until it is run. */
void runner_join(void);
/* The calling thread's PE got one step further, in this call. */
void runner_note_step(struct call call);
/* What keeps the calling thread's PE from running; NULL once nothing does. */
void runner_set_wait(const struct wait *wait);
/* The PE will never run again. Returns whether any other may. */
bool runner_leave(int pe);

/* Runs that PE, in place of one that has ended or of none. */
void runners_hand_over(int pe);
/* Runs that PE in place of the caller, which lets go of the lock and sleeps until it is run. */
void runners_switch_to(int pe);

/* Moves the clock of deadlines to the earliest that a PE waits for. False if there is none. */
bool runners_skip_to_deadline(void);

/* Whether any other PE could go on, now or at a deadline. */
bool runners_are_held_up(void);

struct running_pe {
    int pe;
    const struct thread *thread; /* NULL until it has started */
    struct call last_call;
    uint64_t steps; /* of the whole job */
};

struct running_pe runners_running(void);
