/* Polling loops. Any call that only looks may be a poll: a test, a fetch, a small get, a lock.
 *
 * If a PE comes back to one in the same state, and has had no effect on others in between, it
 * spins: the run would be the same without that turn of the loop. The search has that run too, so a
 * spinning PE goes on only when nothing else can. If all spin and nothing changes, it is a
 * deadlock. A PE that counts its tries never repeats its state, so only its tries are counted here.
 */
#pragma once

#include "schedule/steer/actors.h"

void polling_open(void);

/* The calling PE enters the library. Only its first look in each call can be a poll. */
void polling_begin_call(void);

/* Sets the actor's tries and is_spinning, before it enters. The key tells the polls of one line
 * apart. Returns NULL if this is no poll. */
struct look *poll_begin(struct actor *actor, uintptr_t key);
/* Before the answer reaches the program. The look may be NULL. */
void poll_remember_state(struct look *look, struct call call, bool misses);

/* The calling PE does something that another may notice. */
void polling_note_effect(void);
/* The same of an operation that has arrived. */
void polling_note_effect_of(actor_name operation);
/* Taking a lock and releasing it again is no effect. */
void polling_note_lock(int change);

void polling_note_step(const struct actor *actor, const struct alternative *taken);
/* Whether the actor has spun for long enough since anything changed. */
bool poll_is_hopeless(const struct actor *actor);
/* Whether some PE has spun through a lock. */
bool polling_has_spun_through_lock(void);
