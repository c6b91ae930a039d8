/* A milestone is something that actors wait for: an arrival, a match, or all of several others. It
 * is reached once, by an event, which is then a cause of whatever waited. */
#pragma once

#include "schedule/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t milestone;
typedef ARRAY_OF(milestone) milestone_list;

enum { REACHED_FROM_THE_START };

milestone milestone_new(void);
/* The time is that of schedule/steer/surroundings.h. */
void milestone_reach(milestone reached, int32_t event, uint64_t time);
milestone milestone_reached_by(int32_t event, uint64_t time);

/* Empties the list. */
milestone milestone_of_all(milestone_list *list);
milestone milestone_of_both(milestone one, milestone other);
/* Of one from milestone_of_all that every PE will wait for. */
void milestone_mark_barrier(milestone all, bool may_be_early);

bool milestone_is_reached(milestone awaited);
/* NEVER if it is not reached. */
int32_t milestone_event(milestone awaited);
/* 0 if it is not reached. */
uint64_t milestone_time(milestone awaited);
