#include "trace/event_log.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

/* A ring of this size stays in the cache. */
enum { LARGEST_RING = 2048 };

static size_t take_allowance(struct event_log *log, size_t wanted)
{
    long left = atomic_fetch_sub_explicit(log->allowance, (long)wanted, memory_order_relaxed);
    if (left >= (long)wanted || !log->capacity)
        return wanted;
    return left > 0 ? (size_t)left : 0;
}

void event_log_make_room(struct event_log *log)
{
    size_t wanted = log->capacity ? log->capacity : LEAST_EVENTS;
    size_t more = log->ring_start ? 0 : take_allowance(log, wanted);
    if (more) {
        log->capacity += more;
        log->events = reallocate(log->events, log->capacity, sizeof *log->events);
        return;
    }
    size_t ring = log->capacity / 4 < LARGEST_RING ? log->capacity / 4 : LARGEST_RING;
    log->ring_start = log->capacity - ring;
    log->next = log->ring_start;
}

size_t event_log_finish(struct event_log *log)
{
    if (!log->ring_start)
        return log->next;
    struct event *ring = log->events + log->ring_start;
    size_t newer = log->next - log->ring_start, older = log->capacity - log->next;
    struct event *aside = allocate(newer, sizeof *aside);
    memcpy(aside, ring, newer * sizeof *ring);
    memmove(ring, ring + newer, older * sizeof *ring);
    memcpy(ring + older, aside, newer * sizeof *ring);
    free(aside);
    return log->capacity;
}
