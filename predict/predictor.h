/* --machine: runs the job as a discrete-event simulation of a cluster. It reads only struct op, so
 * it treats both APIs alike, and the rest of shmemu sees it through core/job/model.h.
 *
 *   predictor.c   the ways in: two observers, and the program's clocks
 *   calls.c       what each kind of op means
 *   flights.c     puts, gets, atomics and messages on their way
 *   meetings.c    collectives, which algorithms.c plays through in stages.c
 *   links.c       what a message costs, on the cluster of machine_choice.c and machine_file.c
 *   baton.c       one PE at a time, in the order of events.c; waiters.c has the blocked ones
 *   player.c       a thread's clock, and stopwatch.c what it computes
 *   overseer.c    PEs that do not call the library
 *   summary.c     what the user is told */
#pragma once

#include "core/job/observer.h"

/* Before the program is prepared. Sets active_model and the PEs on a node, if the options name a
 * machine. Having said why, returns false to refuse the job. */
bool predictor_prepare(void);

/* The first must be the outermost observer, so that the others' work is not taken for the
 * program's. The second must be the innermost. */
extern const struct observer stopwatch_observer, predictor_observer;
