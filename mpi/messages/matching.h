/* Matching: a PE's posted receives, and the messages that have found none yet.
 *
 * Both wait in queues by pattern. A receive is in the queue of its own pattern. A message is in
 * four: with and without its source, with and without its tag. So a receive looks at the head of
 * one queue and a message at the heads of four, however many are pending. The caller locks. */
#pragma once

#include "core/job/op.h"

#include <stdatomic.h>

/* Of a message, or with wildcards, the pattern of a receive. The source is a rank. */
struct envelope {
    uint64_t context;
    int source, tag;
};

struct header {
    struct envelope envelope;
    struct call call;
    size_t size;
    int sender;      /* a PE */
    uint32_t ticket; /* by which its sender can cancel it */
};

enum { PATTERNS = 4 };

/* A place in a queue. */
struct match_link {
    struct match_link *prev, *next;
    struct match_queue *queue;
};

struct mpi_message {
    struct header header;
    struct piggyback piggyback;
    /* The send that waits for a receive. If NULL, the data follows this record instead. */
    struct p2p_request *send;
    bool was_probed;             /* so a receive with the probe's wildcards has no other choice */
    struct mpi_message **holder; /* under --explore, the matched probe's pointer to it; or NULL */
    struct match_link links[PATTERNS];
    struct mpi_message *prev, *next; /* among the buffered ones */
};

struct posted_receive {
    struct match_link link; /* its queue is NULL unless it is posted */
    uint64_t number;        /* in the order of posting */
};

/* Ready for use when zeroed. */
struct matching {
    struct match_queue *queues;
    _Atomic size_t waiting; /* messages and receives */
    uint64_t receives_posted;
    size_t receives_pending[PATTERNS];
    struct mpi_message *buffered;
    size_t buffered_bytes;
};

/* Without the lock, only a hint. */
static inline bool matching_is_empty(const struct matching *matching)
{
    return !atomic_load_explicit(&matching->waiting, memory_order_relaxed);
}

void matching_close(struct matching *matching);

void matching_post(struct matching *matching, struct posted_receive *receive,
                   struct envelope pattern);
void matching_withdraw(struct matching *matching, struct posted_receive *receive);
/* Withdraws the earliest receive that fits, or returns NULL. */
struct posted_receive *matching_take_receive(struct matching *matching, struct envelope envelope);

void matching_file(struct matching *matching, struct mpi_message *message);
void matching_remove(struct matching *matching, struct mpi_message *message);
/* The second takes the first one's place. Both have sends that wait. */
void matching_replace(struct mpi_message *message, struct mpi_message *successor);

/* The earliest message that fits, or NULL. */
struct mpi_message *matching_first(const struct matching *matching, struct envelope pattern);
/* The one after it that fits the same pattern. */
struct mpi_message *matching_next(const struct mpi_message *message, struct envelope pattern);
/* The message with that envelope and ticket, or NULL. */
struct mpi_message *matching_find_ticket(const struct matching *matching, struct envelope envelope,
                                         uint32_t ticket);

typedef void matching_visitor(const struct mpi_message *message,
                              const struct posted_receive *receive, void *context);

/* For reports: the first of each queue with no wildcard, and the first receive of each queue. */
void matching_visit(const struct matching *matching, matching_visitor *visit, void *context);
