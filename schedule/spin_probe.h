/* Tells a thread that spins from one that computes, by samples of its registers and of the top of
 * its stack: a spin comes back to the same few states. There is one probe, and it is the
 * watchdog's.
 */
#pragma once

#include "core/job/job.h"

/* Does nothing if the probe is on already, or if the program has a use for its signal. */
void spin_probe_start(const struct thread *thread);
void spin_probe_stop(void);

bool spin_probe_finds_spin(void);
