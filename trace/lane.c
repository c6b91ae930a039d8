#include "trace/lane.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "trace/critical/sites.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

/* A thread that crashed in the middle of a change never finishes it. */
enum { LONGEST_CHANGE_NANOSECONDS = 2000000000 };

struct pe_share {
    _Atomic long allowance;
    struct lane *idle_lanes;
};

_Atomic bool lanes_are_frozen;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lanes lanes;
static struct pe_share *shares;

long lanes_allowance(void)
{
    bool has_timeline = job.options.trace_path || job.options.report_path;
    return has_timeline ? MAX(EVENT_LIMIT / job.npes, LEAST_EVENTS) : LEAST_EVENTS;
}

static struct lane *add_lane(int pe)
{
    struct lane *lane = allocate_aligned(1, sizeof *lane);
    lane->number = (int)lanes.count;
    lane->pe = pe;
    lane->follower = (struct follower){{.lane = lane->number, .pe = pe}, .epoch = 1};
    lane->bookmark = first_bookmark(lane->number);
    lane->log.allowance = &shares[pe].allowance;
    lane->row_shift = lanes.row_shift;
    lane->traffic = allocate((size_t)lanes.rows, sizeof *lane->traffic);
    lanes.all = reallocate(lanes.all, lanes.count + 1, sizeof *lanes.all);
    return lanes.all[lanes.count++] = lane;
}

void lanes_open(void)
{
    lanes_are_frozen = false;
    lanes = (struct lanes){0};
    while ((job.npes - 1) >> lanes.row_shift >= MATRIX_LIMIT)
        lanes.row_shift++;
    lanes.rows = ((job.npes - 1) >> lanes.row_shift) + 1;
    shares = allocate((size_t)job.npes, sizeof *shares);
    for (int pe = 0; pe < job.npes; pe++) {
        atomic_init(&shares[pe].allowance, lanes_allowance());
        add_lane(pe);
    }
}

static void destroy_lane(struct lane *lane)
{
    struct tally *tally, *next;
    HASH_ITER(hh, lane->tallies, tally, next) {
        HASH_DEL(lane->tallies, tally);
        tally_destroy(tally);
    }
    path_head_destroy(&lane->follower.head);
    free(lane->log.events);
    free(lane->traffic);
    free(lane);
}

void lanes_destroy(void)
{
    for (size_t index = 0; index < lanes.count; index++)
        destroy_lane(lanes.all[index]);
    free(lanes.all);
    free(shares);
}

static struct lane *free_lane_of(int pe)
{
    struct lane *lane = shares[pe].idle_lanes;
    if (!lane)
        return add_lane(pe);
    shares[pe].idle_lanes = lane->next_idle;
    return lane;
}

struct lane *lane_take(void)
{
    int pe = this_pe->number;
    struct lane *lane = NULL;
    pthread_mutex_lock(&lock);
    if (!lanes_are_frozen) {
        lane = this_thread->is_main ? lanes.all[pe] : free_lane_of(pe);
        /* The model's time counts from the program's start. */
        if (!lane->has_started && !(model_is_on() && this_thread->is_main))
            lane->follower.head.time = lane->start = clock_now();
        lane->has_started = true;
        lane->has_ended = false;
    }
    pthread_mutex_unlock(&lock);
    return lane;
}

void lane_leave(struct lane *lane)
{
    pthread_mutex_lock(&lock);
    if (!lanes_are_frozen) {
        lane->end = clock_now();
        lane->has_ended = true;
        if (!this_thread->is_main && !lane->is_in_call) {
            lane->next_idle = shares[lane->pe].idle_lanes;
            shares[lane->pe].idle_lanes = lane;
        }
    }
    pthread_mutex_unlock(&lock);
}

const struct lanes *lanes_freeze(void)
{
    pthread_mutex_lock(&lock);
    lanes_are_frozen = true;
    pthread_mutex_unlock(&lock);
    os_barrier_everywhere();
    uint64_t limit = os_nanoseconds() + LONGEST_CHANGE_NANOSECONDS;
    for (size_t index = 0; index < lanes.count; index++)
        while (lanes.all[index]->is_changing && os_nanoseconds() < limit)
            sched_yield();
    return &lanes;
}

struct tally *lane_find_tally(struct lane *lane, struct call call)
{
    struct tally *tally;
    HASH_FIND(hh, lane->tallies, &call, sizeof call, tally);
    if (!tally) {
        tally = allocate(1, sizeof *tally);
        tally->call = call;
        tally->pe = lane->pe;
        tally->site_number = sites_number(call, lane->pe);
        HASH_ADD(hh, lane->tallies, call, sizeof call, tally);
    }
    return tally;
}
