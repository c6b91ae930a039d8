#include "trace/critical/attendance.h"

#include "core/collectives/group.h"
#include "core/memory.h"
#include "trace/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

/* A group, for as long as it has a meeting. */
struct calendar {
    uint64_t group;
    struct round_record *meetings; /* by number */
    UT_hash_handle hh;
    uint64_t next_number[]; /* by rank */
};

struct round_record {
    uint64_t number;
    struct calendar *calendar;
    int size, left;
    struct path *latest;

    /* Worked out once, when the first member that needs all the others leaves. */
    bool has_savings;
    struct savings savings;

    UT_hash_handle hh;
    struct attendance members[]; /* by rank */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct calendar *calendars;

static struct round_record *next_meeting(const struct group *group, int rank)
{
    struct calendar *calendar;
    HASH_FIND(hh, calendars, &group->id, sizeof group->id, calendar);
    if (!calendar) {
        calendar = allocate(1, sizeof *calendar + (size_t)group->size * sizeof(uint64_t));
        calendar->group = group->id;
        HASH_ADD(hh, calendars, group, sizeof calendar->group, calendar);
    }
    uint64_t number = calendar->next_number[rank]++;
    struct round_record *meeting;
    HASH_FIND(hh, calendar->meetings, &number, sizeof number, meeting);
    if (!meeting) {
        meeting = allocate(1, sizeof *meeting + (size_t)group->size * sizeof *meeting->members);
        meeting->number = number;
        meeting->calendar = calendar;
        meeting->size = group->size;
        HASH_ADD(hh, calendar->meetings, number, sizeof number, meeting);
    }
    return meeting;
}

static struct path *later_path(struct path *one, struct path *other)
{
    return !one || (other && other->time > one->time) ? other : one;
}

struct round_record *attendance_arrive(const struct op *op, struct attendance attendance)
{
    pthread_mutex_lock(&lock);
    struct round_record *meeting = next_meeting(op->collective.group, op->collective.rank);
    meeting->members[op->collective.rank] = attendance;
    meeting->latest = later_path(meeting->latest, attendance.path);
    pthread_mutex_unlock(&lock);
    return meeting;
}

/* Whether the phase's computing on the last member's path is more than any one member did. Their
 * work then follows one another's, and sharing it out otherwise would not make it overlap. */
static bool is_serial(const struct round_record *meeting)
{
    uint64_t most = 0, on_path = 0;
    for (const struct attendance *member = meeting->members;
         member < meeting->members + meeting->size; member++) {
        most = MAX(most, member->phase.computing);
        if (member->path == meeting->latest)
            on_path = ticks_between(member->phase.earlier_computing, member->path->computing);
    }
    return on_path > most + most / 8;
}

/* When the last member would arrive in the cured program. */
static uint64_t cured_arrival(const struct round_record *meeting, size_t cure, bool can_share)
{
    uint64_t last = 0, shared_work = 0;
    for (const struct attendance *member = meeting->members;
         member < meeting->members + meeting->size; member++) {
        if (!member->path)
            continue;
        struct phase phase = can_share && member->cure == cure ? member->phase : (struct phase){0};
        uint64_t sooner = saving_of(member->path->savings, cure) + phase.computing + phase.waiting;
        last = MAX(last, ticks_between(sooner, member->path->time));
        shared_work += phase.computing;
    }
    return last + shared_work / (uint64_t)meeting->size;
}

static void work_out_savings(struct round_record *meeting)
{
    size_t cures = 0;
    for (const struct attendance *member = meeting->members;
         member < meeting->members + meeting->size; member++)
        if (member->path)
            cures = MAX(cures, MAX(member->path->savings.count, member->cure + 1U));
    uint64_t latest = meeting->latest->time;
    bool can_share = !is_serial(meeting);
    for (size_t cure = cures; cure-- > 1;)
        *savings_at(&meeting->savings, cure) =
            ticks_between(cured_arrival(meeting, cure, can_share), latest);
    meeting->has_savings = true;
}

bool attendance_needs_all(const struct op *op)
{
    return (op->collective.flow == FLOW_ALL_TO_ALL &&
            op->collective.pattern != PATTERN_NEIGHBORS) ||
           (op->collective.flow == FLOW_ALL_TO_ROOT && op->collective.rank == op->collective.root);
}

/* The model makes a member wait for those whose data it needs. The engine makes it wait for all. */
static struct path *last_needed(const struct round_record *meeting, const struct op *op,
                                bool has_waited)
{
    if (attendance_needs_all(op) || (has_waited && !model_is_on()))
        return meeting->latest;
    if (op->collective.flow == FLOW_ROOT_TO_ALL)
        return meeting->members[op->collective.root].path;
    struct path *last = NULL;
    for (int rank = 0; op->collective.flow == FLOW_LOWER_TO_HIGHER && rank < op->collective.rank;
         rank++)
        last = later_path(last, meeting->members[rank].path);
    for (int index = 0;
         op->collective.pattern == PATTERN_NEIGHBORS && index < op->collective.source_count;
         index++)
        if (op->collective.sources[index] >= 0)
            last = later_path(last, meeting->members[op->collective.sources[index]].path);
    return last;
}

static void end_meeting(struct round_record *meeting)
{
    struct calendar *calendar = meeting->calendar;
    HASH_DEL(calendar->meetings, meeting);
    if (!calendar->meetings) {
        HASH_DEL(calendars, calendar);
        free(calendar);
    }
    for (int rank = 0; rank < meeting->size; rank++)
        path_release(meeting->members[rank].path);
    free(meeting->savings.by_cure);
    free(meeting);
}

struct latecomer attendance_leave(struct round_record *meeting, const struct op *op,
                                  bool has_waited)
{
    pthread_mutex_lock(&lock);
    struct latecomer latecomer = {.path = last_needed(meeting, op, has_waited)};
    if (model_is_on() && attendance_needs_all(op) && !meeting->has_savings)
        work_out_savings(meeting);
    if (latecomer.path) {
        struct savings savings =
            attendance_needs_all(op) ? meeting->savings : latecomer.path->savings;
        for (size_t cure = savings.count; cure-- > 1;)
            *savings_at(&latecomer.savings, cure) = savings.by_cure[cure];
        path_retain(latecomer.path);
    }
    if (++meeting->left == meeting->size)
        end_meeting(meeting);
    pthread_mutex_unlock(&lock);
    return latecomer;
}

void attendance_destroy(void)
{
    while (calendars)
        end_meeting(calendars->meetings);
}
