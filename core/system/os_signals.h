/* Masks, names and default actions of signals. */
#pragma once

#include <signal.h>

/* "SIGTERM", or "signal 40" in the buffer. */
enum { SIGNAL_NAME_SIZE = 24 };
const char *signal_name(int number, char buffer[SIGNAL_NAME_SIZE]);

void block_all_signals(sigset_t *old_mask);
void unblock_signal(int number);
_Noreturn void die_by_signal(int number);
