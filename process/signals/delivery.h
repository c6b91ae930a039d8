/* Sends a signal to a PE. The kernel knows signals for a thread and signals for the process, and a
 * PE is neither. So the signal is counted as pending there, and a notice goes to one of the PE's
 * threads that does not block it. If all do, each gets a notice, and the first to take its own has
 * the signal. All but delivery_prepare are safe in a signal handler. */
#pragma once

#include "core/job/job.h"

#include <signal.h>

void delivery_prepare(void);

/* As kill does for a process. */
void delivery_post(struct pe *pe, const siginfo_t *details);
/* One that comes from outside by both of these ways is posted once. */
void delivery_post_to_all(const siginfo_t *details);
void delivery_post_from_proxy(struct pe *pe, const siginfo_t *details);
/* For one from outside that has landed on the calling PE: whether its proxy has passed it on. */
bool delivery_is_echo(const siginfo_t *details);
/* For the calling thread alone. */
void delivery_raise(siginfo_t details);

/* In a forked child: straight to a thread, since signals for the process would merge with those of
 * other PEs' children. Returns false if it finds none. */
bool delivery_send_from_child(const struct pe *pe, siginfo_t details);

/* Tells how the signal has come, and rewrites the details as its own. */
enum carrier { CARRIER_NONE, CARRIER_NOTICE, CARRIER_DIRECT };
enum carrier delivery_unwrap(siginfo_t *details);
/* Takes one that is pending for the calling PE. The details, a notice's, become its own. */
bool delivery_claim(int number, siginfo_t *details);
bool delivery_is_pending(int number);

/* The calling thread has that signal in hand, and needs no notice of it. Returns the former one. */
int delivery_note_arrival(int number);

/* Gives the calling thread a notice of all that is pending. */
void delivery_renew_notices(void);
