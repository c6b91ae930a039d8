/* The pace of a run: how long parcels are held and how often the turn moves.
 *
 * No one pace shows every bug, so each seed draws its own. Disturbing a PE costs a switch of
 * threads, so a long run is disturbed less and less often. All but pace_open need the lock of
 * turns.h. */
#pragma once

#include "check/chaos/network.h"

void pace_open(void);

/* Before and after each operation: something may arrive, and another PE may run. */
void pace_step(struct call call);

void pace_send(struct parcel *parcel);

/* Completes what the quiet covers, letting others see the steps between. */
void pace_quiet(const struct op *quiet);

/* Once turns are over, the clock delivers what no call does. Returns the nanoseconds until it is to
 * be asked again, or 0 if nothing was held. */
uint64_t pace_deliver_by_clock(void);
