/* The clock and the process numbers that a steered job sees (core/job/repetition.h).
 *
 * A PE's clock depends on nothing but its own past: it moves when it is read, by sleeps, and to
 * the time of a PE that it hears from by a message or a collective. */
#pragma once

#include <stdint.h>

void surroundings_open(uint32_t date, uint32_t process);

/* Of the calling PE. */
uint64_t surroundings_time(void);
void surroundings_hear_of(uint64_t time);
/* Time that merely passes changes nothing that a polling loop can know. */
uint64_t surroundings_readings(void);
