/* The blocked players, by the bell that they wait on. One whose wait is over joins the events.
 *
 * Only rung bells are looked at, so an event costs the same however many PEs wait. */
#pragma once

#include "predict/player.h"

void waiters_open(void);
void waiters_close(void);

/* The calling thread has the turn, and may ring; or no longer. */
void waiters_listen(bool has_turn);

void waiters_add(struct player *player, const struct wait *wait);
void waiters_remove(struct player *player);

/* Looks at those whose bells were rung, by something that began at the second time. */
void waiters_wake(double time, double began);

/* Looks at one bell's, or at all: a plain store and a deadline ring no bell. */
void waiters_wake_on(struct bell *bell, double time, double began);
void waiters_wake_any(double time);

/* Whether a wait is over that nobody has looked at, or has a deadline. */
bool waiters_have_hope(void);

/* Moves the clock of deadlines to the earliest that one waits for. False if there is none. */
bool waiters_skip_to_deadline(void);

/* Counts the rings of threads without the turn. Each wakes those who sleep on it. */
extern INTERNAL _Atomic uint32_t stray_rings;
