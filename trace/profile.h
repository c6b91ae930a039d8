/* A finished job, as the three outputs see it: the threads' tallies merged, addresses turned into
 * names, and times into nanoseconds from the start. It is plain data, because the writers are a
 * plugin and can call nothing of the library's. */
#pragma once

#include "core/job/ending.h"
#include "core/scaling.h"
#include "trace/lane.h"

/* A routine at a source line, on all PEs. */
struct site {
    size_t index;
    const char *routine;
    char *line;       /* "halo.c:41", or "exchange+0x2f" without debug information */
    const char *path; /* or NULL */
    int line_number;
    const char *function; /* or NULL */
    char *text;           /* of the line, or NULL */
    enum activity activity;
    size_t element_size; /* what the routine counts in; 0 if unknown */
    struct call_totals totals;
    struct tally *tallies; /* linked by next_at_site */
    char *advice;          /* or NULL */

    /* On the critical path. */
    uint64_t path_calls;
    struct stretch path_computing, path_calling; /* before its calls, and in them */
    uint64_t
        saving;    /* by which the advice would shorten the modelled run; 0 if that is not known */
    char *promise; /* a sentence that says how and how much, or NULL */

    char *key;
    UT_hash_handle hh;
};

/* A thread. The first tracks are the PEs' main threads, in order. */
struct track {
    int pe;
    bool has_exited; /* its PE, before the job ended */
    uint64_t start, end;
    struct call_totals totals;
    const struct event *events; /* in the order in which they ended */
    size_t event_count;
    uint64_t calls_left_out; /* they lay in the gap */
    uint64_t calls_before_gap;
    uint64_t gap_start, gap_end;
};

enum { MOST_DIMENSIONS = 7 };

struct named_object {
    char *name;
    char *origin; /* "global at halo.c:9", "shmem_malloc at halo.c:30" */
    size_t size;
    /* Of a variable that is an array, in bytes: a step of each subscript. */
    size_t steps[MOST_DIMENSIONS], dimensions;
    uint64_t calls, bytes_read, bytes_written;
};

/* A part of the critical path. */
struct path_row {
    enum { PATH_CALLS, PATH_COMPUTING, PATH_START, PATH_END } kind;
    const struct site *site; /* of the first two */
    uint64_t time;
    int pe; /* that has at least half of it, or -1 */
};

/* A call that a finding names. */
struct culprit {
    int pe;
    const struct site *site;
    enum {
        CULPRIT_ANY_CALL, /* which of the site's is not known */
        CULPRIT_THIS_CALL,
        CULPRIT_BEFORE_CALL, /* a load or a store, between this call and the one before */
        CULPRIT_LEFT_OUT,
    } precision;
    size_t track, call; /* it counts those on the timeline */
};

struct verdict {
    const char *kind, *text;
    bool is_error;
    bool names_present_calls; /* its PEs got no further than the calls that it names */
    struct culprit *culprits;
    size_t culprit_count;
};

struct profile {
    const char *program; /* the last part of its path */
    char *command;
    const char *machine; /* whose modelled time this is; NULL for the wall clock */
    int npes;
    struct outcome outcome;
    uint64_t duration;
    struct call_totals totals;

    struct site *sites; /* a uthash table, the costliest first */
    struct track *tracks;
    size_t track_count;
    long events_per_pe; /* the limit */
    uint64_t calls_left_out;

    struct path_row *path; /* the longest first; they add up to the duration */
    size_t path_length, last_track;
    const struct site **cures; /* the sites that have a promise, the greatest first */
    size_t cure_count;

    struct scaling_table scaling; /* of this job and the earlier ones of its list of counts */

    struct traffic *matrix;      /* rows by rows: from the row's PEs to the column's */
    struct traffic *with_itself; /* by row: the part of the diagonal that stayed on one PE */
    int rows, pes_per_row;

    struct named_object *objects; /* by number */
    size_t object_count;

    struct verdict *findings;
    size_t finding_count;
};

/* Whether the timeline holds the call that the track was in at this time. */
static inline bool track_shows(const struct track *track, uint64_t time)
{
    return !track->calls_left_out || time <= track->gap_start || time >= track->gap_end;
}

/* An arrow needs the calls at both its ends. */
static inline bool message_is_shown(const struct profile *profile, const struct track *receiver,
                                    const struct event *message)
{
    return track_shows(receiver, message->end) &&
           track_shows(&profile->tracks[message->peer], message->start);
}

static inline uint64_t track_computing(const struct track *track)
{
    uint64_t life = track->end - track->start;
    return life > track->totals.time ? life - track->totals.time : 0;
}
