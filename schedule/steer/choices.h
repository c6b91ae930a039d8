/* Chooses what goes next: the plan's steps, and after those what its order and departures say. */
#pragma once

#include "schedule/steer/actors.h"

struct choice {
    struct actor *actor; /* NULL if none can go */
    const struct alternative *alternative;
    bool is_planned;
};

/* The caller must then take it. */
struct choice choose_step(void);

/* One of the running PE's operations that may arrive before the PE has finished its step. */
struct choice choose_arrival(void);

bool some_actor_could_go(void);
bool planned_steps_are_left(void);
