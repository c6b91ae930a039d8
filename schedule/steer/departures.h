/* Departures from an order (schedule/execution.h): following the plan's, and noting the run's. */
#pragma once

#include "schedule/steer/orders.h"

void departures_open(void);

/* Once it has entered. */
void departures_attach(struct actor *actor);
bool departures_hold_back(const struct actor *actor);
/* NULL if the plan leaves the alternative open. */
const struct departure *departures_pick_for(const struct actor *actor);
void departures_note_step(const struct actor *actor, const struct alternative *taken);

/* For the record. */
void departures_note_passing(struct actor *passed, const struct actor *by);
void departures_note_pick(const struct actor *actor, const struct alternative *taken);

/* Puts the story of the plan's departures into the record. */
void departures_tell(void);
