/* What one thread did at one call site, exactly, however little of it the timeline keeps. Only that
 * thread writes it, so counting takes no lock. */
#pragma once

#include "core/job/op.h"
#include "trace/event_log.h"
#include "trace/touched.h"

#include <uthash.h>

/* A call that does several of these is known by the latest in the list. */
enum activity {
    ACTIVITY_OTHER,
    ACTIVITY_ORDERING,
    ACTIVITY_WATCH,
    ACTIVITY_LOCK,
    ACTIVITY_FILE,
    ACTIVITY_MESSAGE,
    ACTIVITY_COLLECTIVE,
    ACTIVITY_FETCH, /* an atomic that only reads */
    ACTIVITY_ATOMIC,
    ACTIVITY_GET,
    ACTIVITY_PUT,
};

struct call_totals {
    uint64_t calls, bytes;
    uint64_t time, waited; /* the time includes the waiting */
};

static inline void totals_add(struct call_totals *sum, struct call_totals more)
{
    sum->calls += more.calls;
    sum->bytes += more.bytes;
    sum->time += more.time;
    sum->waited += more.waited;
}

/* The layout of a strided call, in bytes, and the first call that had it. */
struct shape {
    size_t element_size, block_size, blocks;
    ptrdiff_t source_stride, dest_stride;
    int peer;
    uint16_t object, local_object; /* the local side may be symmetric too */
    size_t offset, local_offset;
};

enum { MOST_SHAPES = 8 }; /* for each tally */

/* A run is a series of small transfers or messages with one peer, at a constant step, that no
 * synchronization interrupts: one call could do them all. */
enum { SHORTEST_RUN = 4, SMALL_TRANSFER_BYTES = 64 };

struct runs {
    uint64_t count, calls;
    size_t size, element_size; /* of a transfer in the latest run */
    ptrdiff_t step;            /* between its remote addresses */
};

/* A tally's traffic with one symmetric object. */
struct object_use {
    uint16_t object;
    uint64_t calls, bytes_read, bytes_written;
    UT_hash_handle hh;
};

/* The object that a site touched last, which it will probably touch next. */
struct recent_range {
    struct key_range range;
    uint64_t heap_changes;
};

struct recent_use {
    struct object_use *use;
    struct recent_range found;
};

/* A call has up to two objects: the data and the signal of a put, a collective's two buffers. */
enum object_role { ROLE_MAIN, ROLE_SECOND, ROLE_COUNT };

struct tally {
    struct call call;
    int pe;
    enum activity activity;
    struct call_totals totals;
    uint64_t misses;       /* tests that failed */
    uint64_t prompt_calls; /* those that did not have to wait */
    size_t element_size;   /* what its routine counts in; 0 if unknown */
    bool is_symmetric;     /* its transfers are */
    bool meets_all;        /* a collective that nobody leaves before all have arrived */

    struct runs runs;
    struct run {
        int peer;
        const char *remote;
        ptrdiff_t step;
        size_t size;
        uint64_t length, phase;
        uint64_t saving; /* of its calls so far, while it is too short to count */
    } run;

    /* For trace/critical/follower.h. */
    uint32_t site_number, cure;
    struct poll {
        uint64_t epoch; /* the follower's at its last call, if that got nothing; else 0 */
        uint64_t since, last_end;
        const char *address;
    } poll;

    struct object_use *uses;
    struct recent_use recent[ROLE_COUNT];
    struct recent_range recent_local;
    struct shape *shapes;
    uint8_t shape_count;

    /* Set when a profile is made. */
    struct site *site;
    struct tally *next_at_site;

    UT_hash_handle hh;
};

/* Counts an access to a PE's memory. Describes it in the event, if it is the main one. */
void tally_access(struct event *event, enum object_role role, int pe, const char *address,
                  size_t read, size_t written);

/* For a transfer whose access has been counted. The phase changes when its thread synchronizes.
 * Returns whether one call could do it together with its neighbours in the tally's run. */
bool tally_pattern(struct event *event, const struct op *transfer, uint64_t phase);

/* The same for a send. */
bool tally_send(struct tally *tally, const struct op *send, uint64_t phase);

void tally_destroy(struct tally *tally);
