/* A signal interrupts a PE's system calls as that PE has chosen, though the kernel has one choice
 * for all. */
#pragma once

#include <poll.h>
#include <signal.h>
#include <sys/select.h>
#include <time.h>

/* For the dispatcher: a signal has come to this thread; a handler of the PE's is about to run. */
void interruptions_note_signal(void);
void interruptions_note_handler(void);

/* A call that the kernel was going to restart fails with EINTR instead. */
void interruptions_fail_call(ucontext_t *context);

/* The kernel restarts none of these. They go on after a signal that ran no handler of the PE's. */
int resuming_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *left);
int resuming_poll(struct pollfd *descriptors, nfds_t count, int milliseconds);
int resuming_ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *limit,
                   const sigset_t *mask);
int resuming_select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                    struct timeval *limit);
int resuming_pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                     const struct timespec *limit, const sigset_t *mask);
