#include "schedule/network.h"

#include "core/job/job.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

/* The array is made on first need. */
struct outbox {
    struct pending_list list;
    uint64_t next_number;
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

void network_add(struct pending_op *pending)
{
    struct outbox *outbox = &outboxes[pending->pe];
    if (!outbox->list.ops)
        outbox->list.ops = allocate(MOST_PENDING_PER_PE, sizeof *outbox->list.ops);
    pending->number = outbox->next_number++;
    outbox->list.ops[outbox->list.count++] = pending;
    pending_count++;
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

static struct region target_span(const struct op *atomic)
{
    return atomic->amo.arrays ? region_span(atomic->amo.arrays->target.region)
                              : region_of(atomic->amo.atomic.target, 1, atomic->bytes);
}

static bool targets_overlap(const struct op *one, const struct op *other)
{
    struct region first = target_span(one), second = target_span(other);
    uintptr_t distance = (uintptr_t)second.start - (uintptr_t)first.start;
    return distance < first.block_size || -distance < second.block_size;
}

/* With no fence between them. */
static bool keep_their_order(const struct op *earlier, const struct op *later)
{
    switch (earlier->kind) {
    case OP_ATOMIC:
        return later->kind == OP_ATOMIC && shares_route(earlier, later) &&
               earlier->queue->orders_atomics && targets_overlap(earlier, later);
    case OP_SEND:
        return later->kind == OP_SEND && later->peer == earlier->peer &&
               later->message.channel == earlier->message.channel;
    case OP_RECEIVE:
        return (later->kind == OP_RECEIVE || later->kind == OP_PROBE) &&
               later->message.channel == earlier->message.channel;
    case OP_COLLECTIVE:
        return later->kind == OP_COLLECTIVE && later->collective.group == earlier->collective.group;
    default:
        return false;
    }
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
           keep_their_order(&earlier->op, op);
}

static bool must_precede(const struct pending_op *earlier, const struct pending_op *later)
{
    return (later->obeys_fences && is_fenced_before(earlier, &later->op, later->number)) ||
           keep_their_order(&earlier->op, &later->op);
}

const struct pending_op *network_first_in_line(const struct pending_op *pending)
{
    struct pending_op **ops = outboxes[pending->pe].list.ops;
    for (size_t index = 0; ops[index] != pending && !pending_op_reads_next(pending);) {
        if (must_precede(ops[index], pending)) {
            pending = ops[index];
            index = 0;
        } else {
            index++;
        }
    }
    return pending;
}

static void remove_at(struct pending_list *list, size_t index)
{
    pending_op_destroy(list->ops[index]);
    memmove(&list->ops[index], &list->ops[index + 1], (--list->count - index) * sizeof *list->ops);
    pending_count--;
}

void network_advance(int pe, uint64_t number)
{
    struct pending_list *list = &outboxes[pe].list;
    size_t index = list->count - 1;
    while (list->ops[index]->number != number)
        index--;
    if (pending_op_advance(list->ops[index]))
        remove_at(list, index);
}

void network_fence(int pe, const struct completion_queue *queue)
{
    struct outbox *outbox = &outboxes[pe];
    for (size_t index = 0; index < outbox->list.count; index++) {
        struct pending_op *pending = outbox->list.ops[index];
        if (pending->op.queue && pending->queue.id == queue->id &&
            pending->fenced_before == NOT_FENCED)
            pending->fenced_before = outbox->next_number;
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
