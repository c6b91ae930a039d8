/* What each PE does on a signal. The kernel has one action for each signal, so it is given a
 * dispatcher (dispatch.h). */
#pragma once

#include "core/job/job.h"

#include <signal.h>
#include <stdint.h>

static inline uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

static inline bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

enum default_action { DEFAULT_ENDS, DEFAULT_IGNORES, DEFAULT_STOPS };
enum default_action default_action_of(int number);

/* On the supervisor, before any PE runs. */
void actions_prepare(void (*dispatcher)(int, siginfo_t *, void *));

/* What the process began with. */
const struct sigaction *actions_inherited(int number);

/* sigaction, for a PE's libc. */
int actions_change(int number, const struct sigaction *action, struct sigaction *old);

struct sigaction actions_get(const struct pe *pe, int number);
/* Whether a PE that has not ended has a handler. */
bool actions_include_handler(int number);

/* Of SA_RESTART and SA_ONSTACK, those that the kernel has at some time had otherwise than a PE. */
int actions_disputed_flags(int number);

/* The calling PE may wait for the signal, so the kernel must not deal with it alone. */
void actions_watch(int number);

/* In a child of a PE: gives the kernel that PE's actions. */
void actions_enter_child(void);
