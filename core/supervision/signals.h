/* The signals that end a job: crashes, Ctrl-C and SIGTERM. A handler is installed only where there
 * is none, and before the program runs, so a sanitizer's and the program's own both win. */
#pragma once

/* On the supervisor. */
void signals_install(void);
void signals_uninstall(void);

/* The signal that asked from outside for the end of the job, or 0. */
int signals_interruption(void);

/* Give a PE's thread a second stack, on which its overflow can be handled, and take it back. */
void signals_enter_thread(void);
void signals_leave_thread(void);

void unblock_signal(int number);
_Noreturn void die_by_signal(int number);
