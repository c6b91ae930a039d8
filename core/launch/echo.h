/* `pkill` sends one signal to every process of a name, and some of ours pass theirs on to another
 * that has it already. So one that comes by both routes, from one sender and within a second,
 * counts once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Of one signal for one receiver. It starts at 0. */
typedef _Atomic uint64_t echo_memory;

/* Safe in a signal handler. */
bool signal_is_echo(echo_memory *memory, pid_t sender, bool is_passed_on);
