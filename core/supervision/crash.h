/* Crashes. The handler only leaves a record and asks for the end of the job; the supervisor, which
 * may take locks and allocate, turns the records into findings. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* From the handler of a fatal signal, on a thread that is not the supervisor. */
_Noreturn void crash_record(const siginfo_t *details, ucontext_t *context);

bool crash_has_happened(void);

/* Posts a finding for each. */
void crashes_explain(void);

/* Until this is called, a crashed thread ends the process if the supervisor takes too long: it may
 * be waiting for a lock that the thread holds. */
void crashes_note_reported(void);

/* Names the first crash, if there is one that is not reported yet, and dies by its signal. */
void crash_give_up(void);
