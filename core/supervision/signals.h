/* The signals that end a job. A handler for crashes is installed only where there is none, so a
 * sanitizer's wins, and so does that of process/, which passes on what no PE handles. */
#pragma once

#include "core/system/os_signals.h"

#include <signal.h>
#include <stdbool.h>

/* On the supervisor. */
void signals_install(void);
void signals_uninstall(void);

/* For a handler: the interrupted thread has brought a fatal signal on itself. */
_Noreturn void signals_crash(const siginfo_t *details, ucontext_t *context);

/* For a handler: a fatal signal has come from elsewhere. If some PEs handle it, they get a moment.
 */
void signals_interrupt(int number, bool is_handled_by_some);

/* The first such signal, or 0, and what was said of it. */
int signals_interruption(void);
bool signals_interruption_is_handled(void);

/* Give a PE's thread a second stack, on which its overflow can be handled, and take it back. */
void signals_enter_thread(void);
void signals_leave_thread(void);
