/* The clock and the process numbers that a steered job sees (core/job/repetition.h).
 *
 * A PE's clock depends on nothing but its own past: it moves when it is read, by sleeps, and to
 * the time of whatever it has waited for or fetched. */
#pragma once

#include "schedule/execution.h"

void surroundings_open(uint32_t date, uint32_t process);

/* Of the calling PE. */
uint64_t surroundings_time(void);
/* Time that merely passes changes nothing that a polling loop can know. */
uint64_t surroundings_readings(void);

/* Given the time of a step's causes, returns its own. */
uint64_t surroundings_note_step(const struct step *step, uint64_t time);
