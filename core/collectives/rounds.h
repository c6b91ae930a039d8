/* The collective engine's records, for its own files alone.
 *
 * Round n of a group takes place in buffer n % ROUND_BUFFERS. Whoever completes a round opens the
 * buffer for round n + ROUND_BUFFERS, and that one store is also what tells the members that round
 * n is done. Nothing of a finished round is kept, so nobody need count the members out. A part
 * whose buffer is still taken goes in a queue, and arrives when the buffer opens. */
#pragma once

#include "core/compiler.h"
#include "core/system/bell.h"

#include <pthread.h>
#include <stdbool.h>
#include <uthash.h>

enum { ROUND_BUFFERS = 4, SMALL_GROUP_MEMBERS = 8 };

struct round_buffer {
    /* From the top: the sum of the parts' fingerprints (32 bits), how many were abandoned (16) and
     * how many have arrived (16). One addition arrives, and the last to arrive can tell that all
     * agree without reading their parts. */
    CACHE_ALIGNED _Atomic uint64_t arrivals;
    /* Twice the sequence number of the round it holds, plus one once the shares are handed out. */
    _Atomic uint64_t phase;
    _Atomic int shares_left, queued_parts;
    _Atomic bool rings_pes; /* some part of this round asks for it */
    struct bell bell;

    CACHE_ALIGNED struct part **parts; /* by rank */
    _Atomic uint64_t *claims; /* by rank: one more than the last round whose share is taken */
};

/* Only its own PE writes it, so the line stays in that PE's cache. */
struct member_state {
    CACHE_ALIGNED _Atomic uint64_t rounds_started;
    _Atomic uint64_t known_open[ROUND_BUFFERS]; /* saves fetching a buffer's line twice to arrive */
    uint64_t allgathers;                        /* that succeeded */
};

struct queued_round {
    uint64_t sequence;
    struct part *parts;
    UT_hash_handle hh;
};

struct rounds {
    struct round_buffer buffers[ROUND_BUFFERS];
    struct member_state *members;
    /* For small_group.c. */
    char *slots; /* NULL if the group is too large for the shortcut */
    /* Used in turn, so that those who leave an allgather wake none who wait in the next. */
    struct bell allgather_bells[2];
    _Atomic int last_cores[SMALL_GROUP_MEMBERS]; /* where each member last ran, if oversubscribed */
    CACHE_ALIGNED pthread_mutex_t queue_lock;
    struct queued_round *queue;
};

struct rounds *rounds_create(int size);
void rounds_destroy(struct rounds *rounds);
