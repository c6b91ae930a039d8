/* The race detector: happens-before for the OpenSHMEM memory model, as docs/races.md explains it.
 *
 *   race.c, operations.c  what each operation touches, releases and acquires
 *   program.c, hooks/     the same for the loads, stores and threads of a rebuilt program
 *   strand.c, clock.c     who knows of what
 *   flight.c, meeting.c   fences, quiets and deliveries; collectives
 *   deed.c, access.c      when two accesses conflict, and when one precedes the other
 *   history.c, shadow.c   what is remembered of each word
 *   watcher.c, crowd.c    the lock, and the shortcuts that avoid it; groove.h, the hooks' own
 *   report.c, advice.c    the finding */
#pragma once

#include "core/observer.h"

extern const struct observer race_observer;
