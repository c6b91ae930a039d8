/* Accesses, and the two questions that make a race: do two of them conflict, and is one ordered
 * before the other?
 *
 * One record stands for all that a strand does from one line, in one way, between two changes of
 * its clock. It says nothing of addresses; those are in the histories that refer to it. */
#pragma once

#include "check/race/strand.h"
#include "core/op.h"

enum manner {
    MANNER_PROGRAM, /* a load, a store or a string function */
    MANNER_PROGRAM_ATOMIC,
    MANNER_PLAIN, /* by the library */
    MANNER_COLLECTIVE,
    MANNER_FLAG, /* a write of one word, which a wait may take as a signal */
    MANNER_ATOMIC,
    MANNER_SIGNAL_SET,
    MANNER_SIGNAL_ADD,
    MANNER_WATCH, /* a wait, a test or a signal's fetch */
};

/* What tells one record of a strand's version from another. */
struct deed {
    struct call call; /* with no routine for a load or a store */
    uint64_t context;
    int target; /* the operation's other PE, or -1 */
    uint16_t domain, element_size;
    uint16_t scalar;
    uint8_t manner;
    bool writes;
    bool is_remote;     /* it is the operation's access to the target, not to its local buffer */
    bool outlives_call; /* it goes on until it is completed, or its delivery is seen */
    bool is_fenceable;  /* a fence orders it before later operations */
    bool follows_fence; /* a fence orders earlier operations before it */
};

struct link {
    struct link *prev, *next; /* NULL when it is in no queue */
};

enum queue_kind { QUEUE_INCOMPLETE, QUEUE_UNFENCED, QUEUE_FENCED, QUEUE_SIGNALED };

struct access_record {
    struct deed deed;
    const struct strand *strand;
    uint64_t time, version; /* the strand's, when it was issued */
    uint64_t serial;
    uint32_t tag, pool_changes; /* see crowd.h */
    struct snapshot *carried;   /* what one who sees its value learns; NULL if it carries nothing */

    /* For one that outlives its call, 0 until they happen. The first two are times of its PE's
     * ordering slot, and the last of its target's delivery slot. */
    uint64_t fenced_at, completed_at, delivered_at;
    struct link completion, ordering, signaling; /* see flight.c */
    bool signal_is_set;
    uint64_t signal_value;
    const char *fetched; /* for a nonblocking fetch's buffer, the variable */

    bool is_marked;
    struct access_record *next; /* among all */
};

bool deed_is_signal(const struct deed *deed);
bool deed_is_atomic(const struct deed *deed);

/* Whether its value can carry order to one who sees it. */
bool deed_releases(const struct deed *deed);

/* Whether the two may not touch one byte at the same time. */
bool accesses_conflict(const struct access_record *one, const struct access_record *other,
                       bool is_symmetric);

/* Whether the earlier is over before the later begins, given what is known when it does. is_seen
 * says that a wait or a fetch has seen the earlier one's value. */
bool access_precedes(const struct access_record *earlier, bool is_seen,
                     const struct access_record *later, const struct clock *known);

/* Whether the earlier can be forgotten, since whatever races with it races with the later too. */
bool access_supersedes(const struct access_record *later, const struct access_record *earlier,
                       bool is_ordered);
