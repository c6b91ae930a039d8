/* What the ranks print, on its way from their pipes to the sinks: line by line, with the tags and
 * in the order that the options ask for.
 *
 * Pipes keep no order between ranks, and PEs that print in turn rely on one. So a PE whose
 * descriptor is still its rank's pipe is given the launcher's stream instead, and prints as in a
 * direct launch. Under --ordered-output that order does not count, and it keeps the pipe. */
#pragma once

#include "core/options/options.h"
#include "core/output/transcript.h"

/* Standard output is added to the transcript, unless that is NULL. */
void relay_open(const struct options *options, struct transcript *transcript);

/* Gives the rank's standard output and error, and returns false with errno set if it cannot. Close
 * them with relay_let_go once the rank has them. */
bool relay_connect(int rank, int streams[2]);
void relay_let_go(const int streams[2]);

bool relay_keeps_pipes(void);
/* For a descriptor that the rank has under that number: ORIGIN_WRAPPER, or the launcher's stream.
 */
int relay_origin(int rank, int descriptor, int number);
/* Whether some process may still print as that rank. */
bool relay_is_open(int rank);

/* Whether some process may still print as any rank. */
bool relay_has_writers(void);

/* After each event. Returns what has gone wrong, or NULL; each thing once. */
const char *relay_review(void);

/* Before a job prints: passes on what the ranks have printed so far, unfinished lines too. */
void relay_make_way(void);
/* The same, with all that is held for its turn and then the held messages. What the ranks print
 * next is ordered anew. */
void relay_start_over(void);
/* The same, and nothing more is read. */
void relay_close(void);
/* Whether all that was passed on has been written. */
bool relay_is_idle(void);

/* Prints "shmemu: ..." after that. Under --ordered-output, relay_say waits for relay_close. */
void relay_say(const char *text);
void relay_say_now(const char *text);
/* Where a job is to print what is no PE's, to the same effect; for 1 or 2. */
int relay_job_stream(int number);
