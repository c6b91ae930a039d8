#include "schedule/network.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "schedule/chaos_story.h"

#include <stdlib.h>
#include <string.h>

/* The array is made on first need. */
struct outbox {
    struct pending_list list;
    uint64_t next_number;
    size_t fenced_count;
};

static struct outbox *outboxes; /* by PE */
static _Atomic size_t pending_count;

void network_open(void)
{
    outboxes = allocate((size_t)job.npes, sizeof *outboxes);
    pending_count = 0;
}

void network_close(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        struct pending_list *list = &outboxes[pe].list;
        while (list->count)
            pending_op_destroy(list->ops[--list->count]);
        free(list->ops);
    }
    free(outboxes);
    pending_count = 0;
}

size_t network_count(void)
{
    return pending_count;
}

struct pending_list network_list(int pe)
{
    return outboxes[pe].list;
}

uint64_t network_next_number(int pe)
{
    return outboxes[pe].next_number;
}

static bool shares_route(const struct op *one, const struct op *other)
{
    return one->queue && other->queue && one->queue->id == other->queue->id &&
           one->peer == other->peer;
}

/* What an op has in common with those whose order it keeps even with no fence between them. */
static struct ordering_key key_of(const struct op *op)
{
    switch (op->kind) {
    case OP_ATOMIC:
        if (!op->queue->orders_atomics)
            break;
        struct region target = op->amo.arrays ? region_span(op->amo.arrays->target.region)
                                              : region_of(op->amo.atomic.target, 1, op->bytes);
        return (struct ordering_key){OP_ATOMIC, op->peer, op->queue->id, (uintptr_t)target.start,
                                     target.block_size};
    case OP_SEND:
        return (struct ordering_key){OP_SEND, op->peer, op->message.channel, 0, 1};
    case OP_RECEIVE:
    case OP_PROBE:
        return (struct ordering_key){OP_RECEIVE, -1, op->message.channel, 0, 1};
    case OP_COLLECTIVE:
        return (struct ordering_key){OP_COLLECTIVE, -1, (uintptr_t)op->collective.group, 0, 1};
    default:
        break;
    }
    return (struct ordering_key){.size = 0};
}

static ALWAYS_INLINE bool keep_their_order(struct ordering_key one, struct ordering_key other)
{
    uintptr_t distance = other.start - one.start;
    return (distance < one.size || -distance < other.size) && one.size && other.size &&
           one.kind == other.kind && one.peer == other.peer && one.stream == other.stream;
}

void network_add(struct pending_op *pending)
{
    struct outbox *outbox = &outboxes[pending->pe];
    if (!outbox->list.ops)
        outbox->list.ops = allocate(MOST_PENDING_PER_PE, sizeof *outbox->list.ops);
    pending->key = key_of(&pending->op);
    pending->number = outbox->next_number++;
    outbox->list.ops[outbox->list.count++] = pending;
    pending_count++;
}

static bool is_fenced_before(const struct pending_op *earlier, const struct op *later,
                             uint64_t number)
{
    return earlier->obeys_fences && earlier->fenced_before <= number &&
           shares_route(&earlier->op, later);
}

bool network_holds_back(const struct pending_op *earlier, const struct op *op)
{
    return is_fenced_before(earlier, op, network_next_number(earlier->pe)) ||
           keep_their_order(earlier->key, key_of(op));
}

static bool must_precede(const struct pending_op *earlier, const struct pending_op *later)
{
    return keep_their_order(earlier->key, later->key) ||
           (later->obeys_fences && is_fenced_before(earlier, &later->op, later->number));
}

const struct pending_op *network_first_in_line(const struct pending_op *pending)
{
    const struct outbox *outbox = &outboxes[pending->pe];
    while (!pending_op_reads_next(pending) && (pending->key.size || outbox->fenced_count)) {
        struct pending_op *const *earlier = outbox->list.ops;
        while (*earlier != pending && !must_precede(*earlier, pending))
            earlier++;
        if (*earlier == pending)
            break;
        pending = *earlier;
    }
    return pending;
}

static void remove_at(struct pending_list *list, size_t index)
{
    const struct pending_op *pending = list->ops[index];
    outboxes[pending->pe].fenced_count -= pending->fenced_before != NOT_FENCED;
    pending_op_destroy(list->ops[index]);
    memmove(&list->ops[index], &list->ops[index + 1], (--list->count - index) * sizeof *list->ops);
    pending_count--;
}

static int by_number(const void *key, const void *element)
{
    uint64_t wanted = *(const uint64_t *)key, own = (*(struct pending_op *const *)element)->number;
    return (wanted > own) - (wanted < own);
}

void network_advance(int pe, uint64_t number)
{
    struct pending_list *list = &outboxes[pe].list;
    struct pending_op **found = bsearch(&number, list->ops, list->count, sizeof *found, by_number);
    if (!pending_op_advance(*found))
        return;
    chaos_story_note_arrival(list->ops, (size_t)(found - list->ops));
    remove_at(list, (size_t)(found - list->ops));
}

void network_fence(int pe, const struct completion_queue *queue)
{
    struct outbox *outbox = &outboxes[pe];
    for (size_t index = 0; index < outbox->list.count; index++) {
        struct pending_op *pending = outbox->list.ops[index];
        if (pending->op.queue && pending->queue.id == queue->id &&
            pending->fenced_before == NOT_FENCED) {
            pending->fenced_before = outbox->next_number;
            outbox->fenced_count++;
        }
    }
}

const struct pending_op *network_find(const struct op_filter *filter, size_t start)
{
    struct pending_list list = outboxes[filter->pe].list;
    for (size_t back = 0; back < list.count; back++) {
        const struct pending_op *pending =
            list.ops[back <= start ? start - back : start + list.count - back];
        if (filter->includes(pending, filter->key))
            return pending;
    }
    return NULL;
}

void network_discard(const struct op_filter *filter)
{
    struct pending_list *list = &outboxes[filter->pe].list;
    for (size_t index = list->count; index--;)
        if (filter->includes(list->ops[index], filter->key))
            remove_at(list, index);
}
