/* The runtime's half of `oshrun --gdb`; the script in tools/gdb is the other. */
#pragma once

#include "core/compiler.h"
#include "core/findings/finding_record.h"

/* Stops the calling thread at an error, if the job runs under that script. The finding is NULL if
 * it has been printed already. */
void debugger_show_finding(const struct finding *finding);

/* The script keeps a breakpoint on the function, and reads the text when it is hit. */
EXPORT void shmemu_stop_for_debugger(void);
EXPORT extern const char *shmemu_finding_text;
