/* The kernel's handler, for all PEs: it finds out whose signal it is, and takes that PE's action.
 */
#pragma once

#include <signal.h>

void dispatch_signal(int number, siginfo_t *details, void *context);
