/* Takes one step after another, and so passes the turn from PE to PE. All but turns_open need the
 * scheduler's lock, and let go of it while other PEs run. */
#pragma once

#include "core/job/observer.h"
#include "core/waiting/wait.h"
#include "schedule/steer/actors.h"

/* Each is called once, as part of the routine below of that name. */
struct turn_hooks {
    void (*finish)(void), (*flush)(void);
};

void turns_open(struct turn_hooks given);

/* The calling PE is at a scheduling point. Returns the alternative that it takes, or NULL once PEs
 * run freely. The wait describes it meanwhile, and may be NULL. */
const struct alternative *turn_await(struct actor *actor, const struct wait *wait);
/* Passes the op to the other observers, without the lock. */
void turn_perform(struct op *op, const struct observer *const *rest);
/* After it has done what that says to the word. */
void turn_note_result(const struct alternative *taken);
/* A scheduling point that only waits. Returns false once PEs run freely. */
bool turn_await_milestone(struct actor actor, milestone cause);

/* The operation goes when it is chosen. */
void turn_issue(struct actor *operation);
/* Bounds the calling PE's pending operations, as far as the plan allows. */
void turn_make_room(void);

/* A wait inside the library that is no choice: the PE goes on as soon as it is over. Returns false
 * once PEs run freely. */
bool turn_block(const struct wait *wait);

void turn_leave(int pe);

/* Ends the record. */
void turns_finish(void);
/* Once PEs run freely: performs what is pending. */
void turns_flush(void);
