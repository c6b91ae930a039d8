/* The runtime's half of "a finding stops in the debugger"; tools/gdb has the other. */
#pragma once

#include "core/finding.h"

/* Stops the calling thread at an error, if the job runs under that script. The finding is NULL if
 * it has been printed already. */
void finding_show_to_debugger(const struct finding *finding);

/* The script keeps a breakpoint on the function, and reads the text when it is hit. */
EXPORT void shmemu_stop_for_debugger(void);
EXPORT extern const char *shmemu_finding_text;
