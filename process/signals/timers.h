/* A PE's alarms and timers. Each is a timer of the kernel's that signals the supervisor, which
 * posts the signal to the PE. */
#pragma once

struct pe;

#include <signal.h>

void timers_prepare(void);

/* For the supervisor's signal handler. */
void timers_expire(const siginfo_t *details);

/* For a PE that is alone: an alarm lasts through exec, and a timer would not. */
void timers_prepare_exec(void);

/* The PE has more than one thread, of which a timer of CPU time counts only one. */
void timers_note_threads(const struct pe *pe);
