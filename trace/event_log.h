/* One thread's timeline. It grows while its PE's allowance lasts; from then on its tail is a ring,
 * so it always holds how the thread began and how it ended. */
#pragma once

#include "core/compiler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EVENT_LIMIT = 250000, /* for the job, shared equally among the PEs */
    LEAST_EVENTS = 32,    /* every thread gets these, whatever is left */
};

enum event_kind {
    EVENT_CALL,
    EVENT_UNFINISHED_CALL, /* the job ended inside it */
    EVENT_MESSAGE,         /* received here; it lasts from its sending, and the peer is a lane */
};

/* As a call's tag, beside ANY_MESSAGE_TAG. */
enum { NO_TAG = -2 };

/* Times are ticks while the job runs, and nanoseconds from its start in a profile. */
struct event {
    uint64_t start, end;
    uint64_t wait_start, waited; /* when it first had to wait, and for how long in all */
    uint64_t bytes;
    struct tally *tally;
    /* Where its accesses begin in the two objects. With no object, the address itself, or 0. */
    size_t offset, local_offset;
    uint64_t cause_time; /* when what it waited for left its lane */
    int cause_lane;      /* -1 if it did not wait for another */
    int peer;            /* -1: none, or several */
    int sent_to;         /* its first message; -1 if it sent none */
    int asked_of;        /* the source of the message that it asked for; -1 for any */
    int tag;             /* of that message, or else of the one that it asked for */
    /* Their numbers (trace/touched.h); 0: none. Only a strided call looks for the local one. */
    uint16_t object, local_object;
    uint8_t shape; /* counts from 1 in the tally's shapes; 0: none */
    uint8_t kind;
};

/* Zero but for the allowance at first. */
struct event_log {
    struct event *events;
    size_t next, capacity;
    size_t ring_start; /* 0 until the log has been full */
    _Atomic long *allowance;
};

void event_log_make_room(struct event_log *log);

/* Returns the log's copy. */
static ALWAYS_INLINE struct event *event_log_add(struct event_log *log, const struct event *event)
{
    if (UNLIKELY(log->next == log->capacity))
        event_log_make_room(log);
    struct event *copy = &log->events[log->next++];
    *copy = *event;
    return copy;
}

/* Puts the events in order, and returns how many there are. Those left out, if any, came just
 * before ring_start. Nothing may be added afterwards. */
size_t event_log_finish(struct event_log *log);
