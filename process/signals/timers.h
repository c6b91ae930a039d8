/* A PE's alarms and timers. Each is a timer of the kernel's that signals the supervisor, which
 * posts the signal to the PE. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

/* For the supervisor's signal handler. */
void timers_expire(const siginfo_t *details);
/* For a signal handler: the calling PE has taken a timer's signal. */
void timers_note_delivery(const siginfo_t *details);

/* For a PE that is alone: an alarm lasts through exec, and a timer would not. */
void timers_prepare_exec(void);

/* Does for the calling PE what RLIMIT_CPU does for a process. */
void timers_limit_cpu_time(struct rlimit seconds);
