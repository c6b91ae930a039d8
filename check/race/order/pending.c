#include "check/race/order/pending.h"

#include "core/hash.h"
#include "core/memory.h"

#include <stdlib.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_name((const struct queue_name *)(key)))
#include <uthash.h>

enum queue_kind {
    QUEUE_INCOMPLETE,
    QUEUE_LOCAL,
    QUEUE_UNFENCED,
    QUEUE_FENCED,
    QUEUE_SIGNALED,
    QUEUE_REQUESTED,
    UNSORTED_FENCES,
    QUEUES_OF_CONTEXT,
    LOCAL_QUEUES_OF_CONTEXT,
    QUEUES_OF_TARGET
};

/* An access waits in up to three queues, each in the order of joining:
 *
 *   completion  INCOMPLETE, of its context and target; LOCAL if a local completion ends it
 *   ordering    UNFENCED, of its context; then FENCED, of its context and target
 *   signaling   SIGNALED, of its signal's address; or REQUESTED, of its request and PE
 *
 * A queue for each pair of PEs would cost more than most accesses. So they join one of their
 * context alone, and are sorted by target only once somebody asks about one.
 *
 * They outlast their context, since a flag may be seen after its sender has moved on. The other
 * kinds hold queues that may not be empty: a context's INCOMPLETE or LOCAL, a target's FENCED,
 * and all FENCED that are not yet sorted. */
struct pending_queue {
    struct queue_name {
        uint64_t owner;
        int target, kind;
    } name;
    struct ring_link ring;
    struct ring_link listing; /* in a queue of queues */
    UT_hash_handle hh;
};

enum { UNSORTED = -1 };

static struct pending_queue *queues;
static struct fences {
    bool has_any;
    size_t open;         /* accesses that are fenced and not complete */
} * fences;              /* by the PE that made them */
static struct clock now; /* of the ordering and delivery slots */

static unsigned hash_name(const struct queue_name *name)
{
    return hash_serial((uint64_t)name->kind << 32 | (unsigned)name->target, name->owner);
}

static struct ring_link *find_queue(enum queue_kind kind, uint64_t owner, int target)
{
    struct queue_name name = {owner, target, (int)kind};
    struct pending_queue *queue;
    HASH_FIND(hh, queues, &name, sizeof name, queue);
    return queue ? &queue->ring : NULL;
}

static struct ring_link *queue_for(enum queue_kind kind, uint64_t owner, int target)
{
    struct ring_link *ring = find_queue(kind, owner, target);
    if (ring)
        return ring;
    struct pending_queue *queue = allocate(1, sizeof *queue);
    queue->name = (struct queue_name){owner, target, (int)kind};
    queue->ring.prev = queue->ring.next = &queue->ring;
    HASH_ADD(hh, queues, name, sizeof queue->name, queue);
    return &queue->ring;
}

static void join(struct ring_link *ring, struct ring_link *link)
{
    *link = (struct ring_link){ring->prev, ring};
    ring->prev->next = link;
    ring->prev = link;
}

static void leave(struct ring_link *link)
{
    if (link->next) {
        link->prev->next = link->next;
        link->next->prev = link->prev;
        *link = (struct ring_link){0};
    }
}

static struct access_record *record_signaled_at(struct ring_link *link)
{
    return CONTAINER_OF(link, struct access_record, extras[0].signaling);
}

static void list_queue(struct ring_link *ring, enum queue_kind list, uint64_t owner)
{
    struct pending_queue *queue = CONTAINER_OF(ring, struct pending_queue, ring);
    if (!queue->listing.next)
        join(queue_for(list, owner, -1), &queue->listing);
}

/* The queue after this one in a list, or with NULL the first. Takes out those that are empty. */
static struct ring_link *next_listed(struct ring_link *list, struct ring_link *ring)
{
    struct ring_link *place =
        ring ? &CONTAINER_OF(ring, struct pending_queue, ring)->listing : list;
    while (list && place->next != list) {
        struct pending_queue *queue = CONTAINER_OF(place->next, struct pending_queue, listing);
        if (queue->ring.next != &queue->ring)
            return &queue->ring;
        leave(&queue->listing);
    }
    return NULL;
}

void pending_open(void)
{
    clock_raise(&now, delivery_slot(job.npes), 1);
    fences = allocate((size_t)job.npes, sizeof *fences);
}

void pending_close(void)
{
    pending_tidy();
    clock_clear(&now);
    free(fences);
}

static enum queue_kind list_of(enum queue_kind kind)
{
    return kind == QUEUE_LOCAL ? LOCAL_QUEUES_OF_CONTEXT : QUEUES_OF_CONTEXT;
}

static void sort_incomplete(enum queue_kind kind, uint64_t context)
{
    for (struct ring_link *ring = find_queue(kind, context, UNSORTED);
         ring && ring->next != ring;) {
        struct access_record *access = CONTAINER_OF(ring->next, struct access_record, completion);
        struct ring_link *sorted = queue_for(kind, context, access->kind.target);
        leave(&access->completion);
        join(sorted, &access->completion);
        list_queue(sorted, list_of(kind), context);
    }
}

static struct access_record *first_fenced(struct ring_link *ring)
{
    return CONTAINER_OF(ring->next, struct access_record, ordering);
}

static void sort_fenced(struct ring_link *ring)
{
    while (ring->next != ring) {
        struct access_record *access = first_fenced(ring);
        struct ring_link *sorted =
            queue_for(QUEUE_FENCED, access->kind.context, access->kind.target);
        leave(&access->ordering);
        join(sorted, &access->ordering);
        list_queue(sorted, QUEUES_OF_TARGET, (uint64_t)access->kind.target);
    }
}

static struct ring_link *find_fenced(uint64_t context, int target)
{
    struct ring_link *unsorted = find_queue(QUEUE_FENCED, context, UNSORTED);
    if (unsorted)
        sort_fenced(unsorted);
    return find_queue(QUEUE_FENCED, context, target);
}

void pending_issue(struct access_record *access)
{
    if (!role_has_target(access->kind.role))
        return;
    enum queue_kind kind = access->kind.ends_locally ? QUEUE_LOCAL : QUEUE_INCOMPLETE;
    join(queue_for(kind, access->kind.context, UNSORTED), &access->completion);
    if (access->kind.is_fenceable)
        join(queue_for(QUEUE_UNFENCED, access->kind.context, -1), &access->ordering);
}

void pending_attach_request(struct access_record *access, uint64_t request)
{
    access->extras->request = request;
    join(queue_for(QUEUE_REQUESTED, request, access->agent->pe), &access->extras->signaling);
}

void pending_attach_signal(struct access_record *access, const struct atomic *signal)
{
    access->extras->signal_is_set = signal->action == ATOMIC_SWAP;
    access->extras->signal_value = signal->operand;
    join(queue_for(QUEUE_SIGNALED, (uintptr_t)signal->target, -1), &access->extras->signaling);
}

/* A fence or a quiet covers another thread's operations only if it is ordered after their issue. */
static bool is_covered(const struct access_record *access, const struct agent *agent)
{
    return clock_knows(&agent->clock, access->agent->slot, access->time);
}

/* Even a call that found nothing to do learns the time: another thread may have done its work. */
static void finish_ordering(struct agent *agent)
{
    size_t slot = ordering_slot(agent->pe);
    agent_learn_time(agent, slot, now.times[slot]);
    agent_end_runs(agent);
}

void pending_fence(struct agent *agent, uint64_t context)
{
    struct ring_link *ring = queue_for(QUEUE_UNFENCED, context, -1), *fenced = NULL;
    uint64_t *time = &now.times[ordering_slot(agent->pe)], next_time = *time + 1;
    for (struct ring_link *link = ring->next, *next; link != ring; link = next) {
        struct access_record *access = CONTAINER_OF(link, struct access_record, ordering);
        next = link->next;
        if (is_covered(access, agent)) {
            access->fenced_at = *time = next_time;
            leave(link);
            fenced = fenced ? fenced : queue_for(QUEUE_FENCED, context, UNSORTED);
            join(fenced, link);
            list_queue(fenced, UNSORTED_FENCES, 0);
            fences[access->agent->pe].has_any = true;
            fences[access->agent->pe].open++;
        }
    }
    finish_ordering(agent);
}

static void end_open_fence(const struct access_record *access)
{
    if (access->fenced_at && !access->completed_at)
        fences[access->agent->pe].open--;
}

static void complete(struct access_record *access, int pe, uint64_t time,
                     completion_callback *on_complete)
{
    end_open_fence(access);
    if (!access->completed_at)
        access->completed_at = now.times[ordering_slot(pe)] = time;
    leave(&access->completion);
    if (!access->fenced_at)
        leave(&access->ordering);
    if (extras_of(access)->request)
        leave(&access->extras->signaling);
    on_complete(access);
}

/* The ring may be NULL. */
static void complete_covered(struct ring_link *ring, const struct agent *agent, uint64_t time,
                             completion_callback *on_complete)
{
    for (struct ring_link *link = ring ? ring->next : NULL, *next; link != ring; link = next) {
        struct access_record *access = CONTAINER_OF(link, struct access_record, completion);
        next = link->next;
        if (is_covered(access, agent))
            complete(access, agent->pe, time, on_complete);
    }
}

static void complete_queues(enum queue_kind kind, const struct agent *agent, const struct op *quiet,
                            completion_callback *on_complete)
{
    uint64_t context = quiet->queue->id, time = now.times[ordering_slot(agent->pe)] + 1;
    if (quiet->completion.pes) {
        sort_incomplete(kind, context);
        for (size_t index = 0; index < quiet->completion.count; index++)
            complete_covered(find_queue(kind, context, quiet->completion.pes[index]), agent, time,
                             on_complete);
    } else {
        struct ring_link *list = find_queue(list_of(kind), context, -1);
        for (struct ring_link *ring = NULL; (ring = next_listed(list, ring));)
            complete_covered(ring, agent, time, on_complete);
        complete_covered(find_queue(kind, context, UNSORTED), agent, time, on_complete);
    }
}

void pending_quiet(struct agent *agent, const struct op *quiet, completion_callback *on_complete)
{
    if (!quiet->is_symmetric)
        complete_queues(QUEUE_LOCAL, agent, quiet, on_complete);
    if (!quiet->completion.is_local)
        complete_queues(QUEUE_INCOMPLETE, agent, quiet, on_complete);
    finish_ordering(agent);
}

/* Whoever holds the request has heard of its start. Another thread may have flushed its queue. */
void pending_complete_request(struct agent *agent, const struct op *op,
                              completion_callback *on_complete)
{
    struct ring_link *ring = find_queue(QUEUE_REQUESTED, op->request, agent->pe);
    if (!ring && !op->queue)
        return;
    uint64_t time = now.times[ordering_slot(agent->pe)] + 1;
    while (ring && ring->next != ring) {
        struct access_record *access = record_signaled_at(ring->next);
        agent_learn_time(agent, access->agent->slot, access->time);
        complete(access, agent->pe, time, on_complete);
    }
    finish_ordering(agent);
}

static void deliver(struct access_record *access)
{
    access->delivered_at = ++now.times[delivery_slot(access->kind.target)];
    leave(&access->ordering);
    if (access->has_extras)
        leave(&access->extras->signaling);
}

/* Those fenced by that time of their PE's ordering slot. */
static void deliver_fenced(struct ring_link *ring, uint64_t time)
{
    while (ring && ring->next != ring && first_fenced(ring)->fenced_at <= time)
        deliver(first_fenced(ring));
}

void pending_arrived(const struct access_record *access)
{
    if (fences[access->agent->pe].has_any)
        deliver_fenced(find_fenced(access->kind.context, access->kind.target),
                       access->carried_ordering);
}

bool pending_deliver_fenced(uint64_t context, int target)
{
    struct ring_link *ring = find_fenced(context, target);
    bool has_any = ring && ring->next != ring;
    deliver_fenced(ring, UINT64_MAX);
    return has_any;
}

void pending_store_seen(struct agent *agent, int pe)
{
    struct ring_link *unsorted = find_queue(UNSORTED_FENCES, 0, -1);
    for (struct ring_link *ring = NULL; (ring = next_listed(unsorted, ring));)
        sort_fenced(ring);
    struct ring_link *list = find_queue(QUEUES_OF_TARGET, (uint64_t)pe, -1);
    for (struct ring_link *ring = NULL; (ring = next_listed(list, ring));)
        deliver_fenced(ring,
                       clock_time(&agent->clock, ordering_slot(first_fenced(ring)->agent->pe)));
    pending_learn_deliveries(agent, pe);
}

bool pending_is_settled(const struct agent *agent)
{
    size_t slot = ordering_slot(agent->pe);
    return !fences[agent->pe].open && clock_time(&agent->clock, slot) == now.times[slot];
}

/* They stay in the queue, for one who sees a later flag and has not heard of this. */
void pending_returned(struct agent *agent, const struct access_kind *kind)
{
    struct ring_link *ring =
        fences[agent->pe].has_any ? find_fenced(kind->context, kind->target) : NULL;
    if (!ring)
        return;
    size_t slot = ordering_slot(agent->pe);
    for (struct ring_link *link = ring->prev; link != ring; link = link->prev) {
        struct access_record *fenced = CONTAINER_OF(link, struct access_record, ordering);
        if (fenced->completed_at)
            break;
        if (clock_knows(&agent->clock, slot, fenced->fenced_at)) {
            end_open_fence(fenced);
            fenced->completed_at = ++now.times[slot];
        }
    }
    agent_learn_time(agent, slot, now.times[slot]);
}

/* A sum holds every update so far, but a value that was set speaks only for the puts that set it.
 * One that is known to be complete may be of an earlier round, which used the same values. */
void pending_signal_seen(const struct agent *agent, const char *signal, const uint64_t *value)
{
    struct ring_link *ring = find_queue(QUEUE_SIGNALED, (uintptr_t)signal, -1);
    bool has_matched = false;
    for (struct ring_link *link = ring ? ring->next : NULL, *next; link != ring; link = next) {
        struct access_record *access = record_signaled_at(link);
        next = link->next;
        if (!value || !extras_of(access)->signal_is_set ||
            clock_knows(&agent->clock, ordering_slot(access->agent->pe), access->completed_at)) {
            deliver(access);
        } else if (extras_of(access)->signal_value == *value) {
            deliver(access);
            has_matched = true;
        } else if (has_matched) {
            break;
        }
    }
}

void pending_learn_deliveries(struct agent *agent, int pe)
{
    agent_learn_time(agent, delivery_slot(pe), now.times[delivery_slot(pe)]);
}

struct slot_time pending_deliveries(int pe)
{
    return (struct slot_time){delivery_slot(pe), now.times[delivery_slot(pe)]};
}

void pending_withdraw(struct access_record *access)
{
    end_open_fence(access);
    leave(&access->completion);
    leave(&access->ordering);
    if (access->has_extras)
        leave(&access->extras->signaling);
}

void pending_tidy(void)
{
    struct pending_queue *queue, *next;
    HASH_ITER(hh, queues, queue, next)
        if (queue->ring.next == &queue->ring)
            leave(&queue->listing);
    HASH_ITER(hh, queues, queue, next) {
        if (queue->ring.next == &queue->ring) {
            HASH_DEL(queues, queue);
            free(queue);
        }
    }
}
