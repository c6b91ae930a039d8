/* Accesses, and the two questions that make a race: do two of them conflict, and is one ordered
 * before the other?
 *
 * One record stands for all that an agent does from one line, in one way, between two changes of
 * its clock. It says nothing of addresses; those are in the histories that refer to it. */
#pragma once

#include "check/race/access_kind.h"
#include "check/race/order/agent.h"

struct ring_link {
    struct ring_link *prev, *next; /* NULL when it is in no queue */
};

/* What only MPI's records need, those of pending local buffers or of one call, and those of a
 * traced job. */
struct access_extras {
    struct ring_link signaling; /* see order/pending.c */
    uint64_t bookmark;          /* its thread's, at the first of these accesses */
    uint64_t version;           /* its agent's, when it was issued */
    bool signal_is_set;
    uint64_t signal_value;
    uint64_t request;    /* whose completion ends it, or 0 */
    const char *fetched; /* for a nonblocking fetch's buffer, the variables */
    size_t fetched_size;
    const struct return_slot *frame; /* that holds its buffer, while frames.h watches it */
};

/* Its size is most of what a pending put costs, which `make bench-check` holds to 200 bytes. */
struct access_record {
    uint64_t serial;
    uint32_t pool_changes; /* this and the tag: see memory/coalescing.h */
    uint8_t tag;
    bool is_marked, has_extras;
    struct access_kind kind;
    struct agent *agent;
    uint64_t time;             /* the agent's, when it was issued */
    struct snapshot *carried;  /* what one who sees its value learns; NULL if it carries nothing */
    uint64_t carried_ordering; /* with it, this time of its PE's ordering slot */

    /* For one that outlives its call, 0 until they happen. The first two are times of its PE's
     * ordering slot, and the last of its target's delivery slot. */
    uint64_t fenced_at, completed_at, delivered_at;
    struct ring_link completion, ordering; /* see order/pending.c */
    struct access_extras extras[];
};

/* For reading. They are empty if it has none. */
static inline const struct access_extras *extras_of(const struct access_record *access)
{
    static const struct access_extras none;
    return access->has_extras ? access->extras : &none;
}

/* The PE whose memory it means to access, unless that memory is shared. */
static inline int access_owner(const struct access_record *access)
{
    return access->kind.is_remote ? access->kind.target : access->agent->pe;
}

/* Of two that touch one word, whether they take it for the same PE's. */
static inline bool have_one_owner(const struct access_record *one,
                                  const struct access_record *other)
{
    int first = access_owner(one), second = access_owner(other);
    return first == second || first == ANY_TARGET || second == ANY_TARGET;
}

/* Whether the two may not touch one byte at the same time. is_shared says that any PE may use it.
 */
bool accesses_conflict(const struct access_record *one, const struct access_record *other,
                       bool is_shared);

/* Accesses of different agents that have the same number, other than 0, never conflict. Nor does
 * one supersede another that carries order or that it has not heard of. */
uint8_t access_sharing(const struct access_record *access);

/* Whether the earlier is over before the later begins, given what is known when it does. is_seen
 * says that a wait or a fetch has seen the earlier one's value. */
bool access_precedes(const struct access_record *earlier, bool is_seen,
                     const struct access_record *later, const struct clock *known);

/* Whether the earlier can be forgotten, since whatever races with it races with the later too. */
bool access_supersedes(const struct access_record *later, const struct access_record *earlier,
                       bool is_ordered);
