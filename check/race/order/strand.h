/* Strands, the logical threads of happens-before: whatever runs in program order. A thread is one,
 * and so is an OpenMP section or task.
 *
 * A release hands a strand's clock to whoever acquires it later, and moves the strand's time on, so
 * that what it does next is not covered. Where the synchronization between a PE's threads cannot be
 * seen, they are merged into one strand: whichever came first is then taken to be ordered first.
 *
 * Each PE also has two slots that no strand owns. One counts its fences and quiets, the other the
 * deliveries seen in its memory (pending.h). All functions need the detector's lock. */
#pragma once

#include "check/race/order/clock.h"
#include "core/call.h"
#include "core/job/job.h"

/* A call through which others may have learned of a strand's past. */
struct release {
    uint64_t time;
    struct call call;
    int target; /* of an atomic or a flag; otherwise -1 */
    uint64_t context;
};

enum { REMEMBERED_RELEASES = 32, REPEAT_COUNTERS = 64 };

struct strand {
    /* Changes whenever an access of its would be judged or recorded differently. No two strands
     * have the same. It alone may be read without the lock. */
    _Atomic uint64_t version;
    int pe;
    size_t slot;
    bool has_ended;
    struct clock clock;
    /* Of the clock, bar its own time and that of its PE's ordering slot, which change too often to
     * copy a clock for each. NULL until it is needed. */
    struct snapshot *snapshot;
    struct clock acquired; /* by slot, the latest version whose snapshot it has taken in */
    bool is_in_long_run;
    uint64_t misses; /* of shortcuts, in that run; see memory/coalescing.h */
    uint8_t repeats[REPEAT_COUNTERS];
    struct release releases[REMEMBERED_RELEASES];
    struct strand *prev, *next; /* among its PE's */
};

static inline size_t ordering_slot(int pe)
{
    return (size_t)job.npes + (size_t)pe;
}

static inline size_t delivery_slot(int pe)
{
    return 2 * (size_t)job.npes + (size_t)pe;
}

static inline uint64_t strand_time(const struct strand *strand)
{
    return strand->clock.times[strand->slot];
}

void strands_open(void);
void strands_close(void);

struct strand *main_strand(int pe);

/* A new strand of the PE that knows what was released to the key. Its record lasts for the job. */
struct strand *strand_begin(int pe, const void *key);
void strand_end(struct strand *strand);

/* From now on the PE's main strand stands for all of them. */
void strands_merge(int pe);
bool strands_are_merged(int pe);

/* Gives it a new version. */
void strand_renew(struct strand *strand);

void strand_learn(struct strand *strand, const struct clock *clock);
void strand_learn_time(struct strand *strand, size_t slot, uint64_t time);
/* All that the PE has done so far, for when it may have synchronized in a way that is not seen. */
void strand_learn_all_of(struct strand *strand, int pe);

/* The caller gets a reference. */
struct snapshot *strand_snapshot(struct strand *strand);

/* Ends the present time, which the call has released. */
void strand_tick(struct strand *strand, struct call call);

/* The same for an atomic or a flag, unless it is one of a long run from one line: those share a
 * time, so that they can share their records. That can hide a race, but not invent one. */
void strand_tick_unless_repeated(struct strand *strand, struct release release);
void strand_end_runs(struct strand *strand);

/* The call that released this time of the strand, or NULL if that is forgotten. */
const struct release *strand_release_at(const struct strand *strand, uint64_t time);

/* Locks and their like. Any address serves as a key, and keeps all that is released to it. */
void strand_release(struct strand *strand, const void *key, struct call call);
void strand_acquire(struct strand *strand, const void *key);
void forget_key(const void *key);
