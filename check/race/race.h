/* The race detector: happens-before for the OpenSHMEM memory model, as docs/races.md explains it.
 *
 *   race.c, operations.c     what each operation touches, releases and acquires
 *   program.c, hooks/        the same for the loads, stores and threads of a rebuilt program
 *   order/                   who knows of what: vector clocks, fences, locks, collectives
 *   memory/                  what is remembered of each word, and how an access is judged by it
 *   access_kind.c, access.c  when two accesses conflict, and when one precedes the other
 *   polls.c                  loads that wait for a flag
 *   checked_thread.c, lock.c each thread's state, and the one lock
 *   report.c, advice.c       the finding */
#pragma once

#include "core/job/observer.h"

extern const struct observer race_observer;
