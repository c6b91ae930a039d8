#include "mpi/messages/matching.h"

#include "core/hash.h"
#include "core/memory.h"

#include <mpi.h>
#include <stdlib.h>
#include <utlist.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_pattern((const struct envelope *)(key)))
#define HASH_KEYCMP(one, other, length) patterns_differ((const void *)(one), (const void *)(other))
#include <uthash.h>

/* Programs use a few patterns again and again, so a small table keeps its empty queues. */
enum { QUEUES_KEPT = 64 };

enum { ANY_SOURCE_BIT = 1, ANY_TAG_BIT = 2 };

struct match_queue {
    struct envelope pattern;
    struct match_link *messages, *receives;
    UT_hash_handle hh;
};

static unsigned hash_pattern(const struct envelope *pattern)
{
    return hash_serial(pattern->context << 16 ^ (unsigned)pattern->source, (unsigned)pattern->tag);
}

/* Field by field: a wider load of what was just stored in parts would stall. */
static bool patterns_differ(const struct envelope *one, const struct envelope *other)
{
    return one->source != other->source || one->context != other->context || one->tag != other->tag;
}

static int wildcards_in(struct envelope pattern)
{
    return (pattern.source == MPI_ANY_SOURCE ? ANY_SOURCE_BIT : 0) |
           (pattern.tag == MPI_ANY_TAG ? ANY_TAG_BIT : 0);
}

static struct envelope with_wildcards(struct envelope envelope, int wildcards)
{
    return (struct envelope){envelope.context,
                             wildcards & ANY_SOURCE_BIT ? MPI_ANY_SOURCE : envelope.source,
                             wildcards & ANY_TAG_BIT ? MPI_ANY_TAG : envelope.tag};
}

static ALWAYS_INLINE struct match_queue *find_queue(const struct matching *matching,
                                                    struct envelope pattern)
{
    struct match_queue *queue;
    HASH_FIND(hh, matching->queues, &pattern, sizeof pattern, queue);
    return queue;
}

static struct match_queue *need_queue(struct matching *matching, struct envelope pattern)
{
    struct match_queue *queue = find_queue(matching, pattern);
    if (!queue) {
        queue = allocate(1, sizeof *queue);
        queue->pattern = pattern;
        HASH_ADD(hh, matching->queues, pattern, sizeof pattern, queue);
    }
    return queue;
}

static void discard_queue(struct matching *matching, struct match_queue *queue)
{
    HASH_DEL(matching->queues, queue);
    free(queue);
}

static void leave_queue(struct matching *matching, struct match_link **list,
                        struct match_link *link)
{
    struct match_queue *queue = link->queue;
    DL_DELETE(*list, link);
    link->queue = NULL;
    if (!queue->messages && !queue->receives && HASH_COUNT(matching->queues) > QUEUES_KEPT)
        discard_queue(matching, queue);
}

/* The lock makes it atomic. */
static void count_waiting(struct matching *matching, int change)
{
    size_t waiting = atomic_load_explicit(&matching->waiting, memory_order_relaxed);
    atomic_store_explicit(&matching->waiting, waiting + (size_t)change, memory_order_relaxed);
}

/* The queues may lead into the stacks of threads that are gone, so they are not followed. */
void matching_close(struct matching *matching)
{
    struct mpi_message *message, *next;
    DL_FOREACH_SAFE(matching->buffered, message, next) {
        piggyback_release(message->piggyback);
        free(message);
    }
    while (matching->queues)
        discard_queue(matching, matching->queues);
}

void matching_post(struct matching *matching, struct posted_receive *receive,
                   struct envelope pattern)
{
    struct match_link *link = &receive->link;
    receive->number = matching->receives_posted++;
    link->queue = need_queue(matching, pattern);
    DL_APPEND(link->queue->receives, link);
    matching->receives_pending[wildcards_in(pattern)]++;
    count_waiting(matching, 1);
}

void matching_withdraw(struct matching *matching, struct posted_receive *receive)
{
    struct match_queue *queue = receive->link.queue;
    matching->receives_pending[wildcards_in(queue->pattern)]--;
    count_waiting(matching, -1);
    leave_queue(matching, &queue->receives, &receive->link);
}

static struct posted_receive *first_receive(const struct match_queue *queue)
{
    return queue && queue->receives ? CONTAINER_OF(queue->receives, struct posted_receive, link)
                                    : NULL;
}

struct posted_receive *matching_take_receive(struct matching *matching, struct envelope envelope)
{
    struct posted_receive *earliest = NULL;
    for (int wildcards = 0; wildcards < PATTERNS; wildcards++) {
        if (!matching->receives_pending[wildcards])
            continue;
        struct posted_receive *receive =
            first_receive(find_queue(matching, with_wildcards(envelope, wildcards)));
        if (receive && (!earliest || receive->number < earliest->number))
            earliest = receive;
    }
    if (earliest)
        matching_withdraw(matching, earliest);
    return earliest;
}

void matching_file(struct matching *matching, struct mpi_message *message)
{
    for (int wildcards = 0; wildcards < PATTERNS; wildcards++) {
        struct match_link *link = &message->links[wildcards];
        link->queue = need_queue(matching, with_wildcards(message->header.envelope, wildcards));
        DL_APPEND(link->queue->messages, link);
    }
    count_waiting(matching, 1);
    if (!message->send) {
        DL_APPEND(matching->buffered, message);
        matching->buffered_bytes += sizeof *message + message->header.size;
    }
}

void matching_remove(struct matching *matching, struct mpi_message *message)
{
    for (struct match_link *link = message->links; link < message->links + PATTERNS; link++)
        leave_queue(matching, &link->queue->messages, link);
    count_waiting(matching, -1);
    if (!message->send) {
        DL_DELETE(matching->buffered, message);
        matching->buffered_bytes -= sizeof *message + message->header.size;
    }
}

void matching_replace(struct mpi_message *message, struct mpi_message *successor)
{
    for (int wildcards = 0; wildcards < PATTERNS; wildcards++) {
        struct match_link *old = &message->links[wildcards], *link = &successor->links[wildcards];
        link->queue = old->queue;
        DL_REPLACE_ELEM(link->queue->messages, old, link);
        old->queue = NULL;
    }
}

static struct mpi_message *message_at(struct match_link *link, struct envelope pattern)
{
    return link ? CONTAINER_OF(link - wildcards_in(pattern), struct mpi_message, links) : NULL;
}

struct mpi_message *matching_first(const struct matching *matching, struct envelope pattern)
{
    const struct match_queue *queue = find_queue(matching, pattern);
    return queue ? message_at(queue->messages, pattern) : NULL;
}

struct mpi_message *matching_next(const struct mpi_message *message, struct envelope pattern)
{
    return message_at(message->links[wildcards_in(pattern)].next, pattern);
}

/* From both ends, because programs cancel their sends in order or in reverse. */
struct mpi_message *matching_find_ticket(const struct matching *matching, struct envelope envelope,
                                         uint32_t ticket)
{
    const struct match_queue *queue = find_queue(matching, envelope);
    struct match_link *front = queue ? queue->messages : NULL;
    for (struct match_link *back = front; front; front = front->next) {
        back = back->prev;
        if (message_at(front, envelope)->header.ticket == ticket)
            return message_at(front, envelope);
        if (message_at(back, envelope)->header.ticket == ticket)
            return message_at(back, envelope);
        if (front == back || front->next == back)
            break;
    }
    return NULL;
}

void matching_visit(const struct matching *matching, matching_visitor *visit, void *context)
{
    for (const struct match_queue *queue = matching->queues; queue; queue = queue->hh.next)
        visit(wildcards_in(queue->pattern) ? NULL : message_at(queue->messages, queue->pattern),
              first_receive(queue), context);
}
