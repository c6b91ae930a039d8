#include "predict/meetings.h"

#include "core/memory.h"
#include "predict/algorithms.h"
#include "predict/flights.h"
#include "predict/links.h"
#include "predict/player.h"
#include "predict/stages.h"
#include "predict/waiters.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

/* The end of a nonblocking collective, for one member. */
struct release {
    struct event event;
    struct meeting *meeting;
    struct piggyback *piggyback; /* NULL for a member that blocks */
    int pe;
};

struct meeting {
    int size, arrived, gone;
    bool has_flow; /* and then a root; some members may only stand by, and know of neither */
    int root;
    double last_arrival;
    double *times; /* by rank, like the next two: arrivals, and once all are there, ends */
    struct contribution *contributions;
    struct release *releases;
    struct meeting *following; /* on its group */
    struct meeting *prev, *next;
};

/* A group with meetings that some member has yet to come to. */
struct series {
    uint64_t group;
    struct meeting *oldest;
    struct meeting **latest; /* by rank: the last of those that it came to, or NULL */
    UT_hash_handle hh;
};

static struct series *all_series;
static struct meeting *meetings;

static void end_series(struct series *series)
{
    HASH_DEL(all_series, series);
    free(series->latest);
    free(series);
}

static void free_meeting(struct meeting *meeting)
{
    DL_DELETE(meetings, meeting);
    free(meeting->times);
    free(meeting->contributions);
    free(meeting->releases);
    free(meeting);
}

void meetings_open(void)
{
    stages_open();
}

void meetings_close(void)
{
    while (all_series)
        end_series(all_series);
    while (meetings)
        free_meeting(meetings);
    stages_close();
}

static struct series *series_of(const struct group *group)
{
    struct series *series;
    HASH_FIND(hh, all_series, &group->id, sizeof group->id, series);
    if (!series) {
        series = allocate(1, sizeof *series);
        series->group = group->id;
        series->latest = allocate((size_t)group->size, sizeof *series->latest);
        HASH_ADD(hh, all_series, group, sizeof series->group, series);
    }
    return series;
}

static struct meeting *next_meeting(struct series *series, int rank, int size)
{
    struct meeting **next =
        series->latest[rank] ? &series->latest[rank]->following : &series->oldest;
    if (!*next) {
        struct meeting *meeting = *next = allocate(1, sizeof *meeting);
        meeting->size = size;
        meeting->times = allocate((size_t)size, sizeof *meeting->times);
        meeting->contributions = allocate((size_t)size, sizeof *meeting->contributions);
        meeting->releases = allocate((size_t)size, sizeof *meeting->releases);
        DL_APPEND(meetings, meeting);
    }
    return series->latest[rank] = *next;
}

/* It is the oldest, since all have come to it. */
static void unlist(struct series *series, const struct meeting *meeting)
{
    series->oldest = meeting->following;
    for (int rank = 0; rank < meeting->size; rank++)
        if (series->latest[rank] == meeting)
            series->latest[rank] = NULL;
    if (!series->oldest)
        end_series(series);
}

static void count_out(struct meeting *meeting)
{
    if (++meeting->gone == meeting->size)
        free_meeting(meeting);
}

static void release_member(struct event *event, double time)
{
    struct release *release = CONTAINER_OF(event, struct release, event);
    release->piggyback->is_held = false;
    waiters_wake_on(&job.pes[release->pe].bell, time, release->meeting->last_arrival);
    count_out(release->meeting);
}

static void price(struct meeting *meeting, const struct op *op)
{
    const struct group *group = op->collective.group;
    /* Members that disagree are about to be told so. */
    int root = meeting->root;
    if (meeting->has_flow)
        algorithms_play(op->collective.pattern, group, root >= 0 && root < group->size ? root : 0,
                        meeting->contributions, meeting->times);
    for (int rank = 0; rank < meeting->size; rank++)
        if (meeting->releases[rank].piggyback)
            events_post(&meeting->releases[rank].event, meeting->times[rank]);
}

struct meeting *meeting_arrive(const struct op *op)
{
    int rank = op->collective.rank, pe = this_player->pe->number;
    struct series *series = series_of(op->collective.group);
    struct meeting *meeting = next_meeting(series, rank, op->collective.group->size);
    meeting->times[rank] = this_player->time;
    meeting->last_arrival = MAX(meeting->last_arrival, this_player->time);
    if (op->collective.flow != FLOW_NONE) {
        meeting->has_flow = true;
        meeting->root = op->collective.root;
    }
    meeting->contributions[rank] = (struct contribution){
        size_of_buffer(&op->collective.source).bytes, size_of_buffer(&op->collective.result).bytes,
        op->collective.sources, op->collective.source_count};
    if (op->is_nonblocking) {
        op->collective.piggyback->is_held = true;
        meeting->releases[rank] =
            (struct release){{release_member, NULL}, meeting, op->collective.piggyback, pe};
        this_player->time += job_machine.test_time;
    }
    if (++meeting->arrived == meeting->size) {
        unlist(series, meeting);
        price(meeting, op);
    }
    return op->is_nonblocking ? NULL : meeting;
}

void meeting_catch_up(const struct meeting *meeting, int rank)
{
    struct player *self = this_player;
    if (meeting->arrived < meeting->size || meeting->times[rank] <= self->time)
        return;
    if (player_is_main(self))
        self->pe->waiting += MAX(0, MIN(meeting->last_arrival, meeting->times[rank]) - self->time);
    self->time = meeting->times[rank];
}

/* One that only sends a little may have left before the others came. It pays for its sends alone:
 * one towards the root, or the root's one for each level of the tree. */
static void leave_early(const struct op *op)
{
    const struct group *group = op->collective.group;
    int rank = op->collective.rank, pe = group->pes[rank];
    if (op->collective.flow == FLOW_ROOT_TO_ALL)
        for (int span = 1; span < group->size; span *= 2)
            this_player->time +=
                link_between(pe, group->pes[(rank + span) % group->size])->send_overhead;
    else if (op->collective.flow == FLOW_ALL_TO_ROOT)
        this_player->time += link_between(pe, group->pes[op->collective.root])->send_overhead;
}

void meeting_leave(struct meeting *meeting, const struct op *op)
{
    if (meeting->arrived < meeting->size)
        leave_early(op);
    meeting_catch_up(meeting, op->collective.rank);
    count_out(meeting);
}
