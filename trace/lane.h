/* A lane is all that one thread records, from its first call on: what a PE does before that is
 * mostly our own start-up. A PE's main thread has the lane of the PE's number; its other threads
 * leave theirs to a later thread when they end. */
#pragma once

#include "trace/clock.h"
#include "trace/critical/attendance.h"
#include "trace/critical/boards.h"
#include "trace/tally.h"

/* The traffic matrix has at most so many rows. In a larger job, neighbouring PEs share one. */
enum { MATRIX_LIMIT = 256 };

struct traffic {
    uint64_t calls, bytes;
};

enum direction { DIRECTION_OUT, DIRECTION_IN, DIRECTION_COUNT };

enum { TALLY_CACHE_SIZE = 64 };

/* What trace/critical/follower.h keeps of a lane. */
struct follower {
    struct path_head head;
    uint64_t epoch; /* counts its writes, sends and collectives, from 1 */
    struct phase phase;
    uint64_t computing_at_message; /* the phase's, at the last message that no cure would merge */
    /* What a read that is not complete yet polls, unless its end is 0. */
    struct board_span polled;
    uint64_t polled_since;

    /* Its transfers since it last completed any: the one site's run that they all are, if so. */
    struct tally *open_run;
    bool has_open_transfers;
    uint64_t completion_start;

    /* Of the present call. */
    uint64_t waits_from; /* an arrival after this time has held it up */
    bool is_polling, has_got_something, has_posted_receive, has_ended_phase;
    uint32_t merging_cure; /* that would make it needless; 0: none */
    struct round_record *meeting;
    uint64_t arrived_at; /* its latest collective */
};

struct lane {
    /* Set while its thread changes it, so that lanes_freeze can wait. */
    CACHE_ALIGNED _Atomic bool is_changing;
    bool is_in_call;
    bool has_peer;   /* the present call has met one */
    bool is_in_run;  /* the present call is in its tally's run */
    bool is_probing; /* the present call is a probe */
    bool has_started, has_ended;
    bool is_waiting, has_waited; /* in the present call */
    uint64_t waiting_since;
    uint64_t phase;    /* counts the calls that were not transfers */
    uint64_t bookmark; /* its thread's */
    struct event call; /* the present one */

    struct follower follower;
    struct event_log log;
    struct tally *tallies, *tally_cache[TALLY_CACHE_SIZE];
    struct traffic (*traffic)[DIRECTION_COUNT]; /* by the peer's row in the matrix */
    struct traffic with_itself;                 /* its PE's, which is in that too */
    int row_shift;                              /* from a PE's number to its row */

    int number, pe;
    uint64_t start, end;
    struct lane *next_idle;
};

/* A thread's bookmark (core/job/job.h) holds its lane, and counts each start and end of a call. */
enum { BOOKMARK_STEP_BITS = 44 };

static inline uint64_t first_bookmark(int lane)
{
    return (uint64_t)(lane + 1) << BOOKMARK_STEP_BITS;
}

struct lanes {
    struct lane **all; /* by number */
    size_t count;
    int row_shift, rows;
};

void lanes_open(void);
void lanes_destroy(void);

/* For the calling thread, and back again. NULL once the lanes are frozen. */
struct lane *lane_take(void);
void lane_leave(struct lane *lane);

/* How many events each PE may keep. */
long lanes_allowance(void);

/* From its return on no lane changes, even if PEs still run. */
const struct lanes *lanes_freeze(void);

extern _Atomic bool lanes_are_frozen;

static ALWAYS_INLINE void lane_end_change(struct lane *lane)
{
    atomic_store_explicit(&lane->is_changing, false, memory_order_release);
}

/* False once the lanes are frozen. Pairs with lanes_freeze, which pays for the barrier. */
static ALWAYS_INLINE bool lane_begin_change(struct lane *lane)
{
    atomic_store_explicit(&lane->is_changing, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(!atomic_load_explicit(&lanes_are_frozen, memory_order_acquire)))
        return true;
    lane_end_change(lane);
    return false;
}

struct tally *lane_find_tally(struct lane *lane, struct call call);

static ALWAYS_INLINE struct tally *lane_tally(struct lane *lane, struct call call)
{
    struct tally **cached =
        &lane->tally_cache[(uintptr_t)call.return_address / 4 % TALLY_CACHE_SIZE];
    if (UNLIKELY(!*cached || (*cached)->call.return_address != call.return_address ||
                 (*cached)->call.routine != call.routine))
        *cached = lane_find_tally(lane, call);
    return *cached;
}
