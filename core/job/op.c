#include "core/job/op.h"

#include "core/job/job.h"
#include "core/system/address_sanitizer.h"

struct region region_span(struct region region)
{
    if (region.blocks <= 1)
        return region;
    ptrdiff_t reach = (ptrdiff_t)(region.blocks - 1) * region.stride;
    uintptr_t lowest = (uintptr_t)region.start + (uintptr_t)(reach < 0 ? reach : 0);
    return region_of((char *)lowest, 1, (size_t)(reach < 0 ? -reach : reach) + region.block_size);
}

void buffer_walk(const struct buffer *buffer, region_visitor *visit, void *context)
{
    if (buffer->map)
        buffer->walk_map(buffer->map, visit, context);
    else if (buffer->region.blocks)
        visit(buffer->region, context);
}

struct showing {
    size_t bytes_left;
    bool writes;
};

static void show_region(struct region region, void *context)
{
    struct showing *showing = context;
    if (region.stride == (ptrdiff_t)region.block_size)
        region = region_of(region.start, region.block_size, region.blocks);
    for (size_t block = 0; block < region.blocks && showing->bytes_left; block++) {
        size_t size =
            region.block_size < showing->bytes_left ? region.block_size : showing->bytes_left;
        address_sanitizer_check(region.start + (ptrdiff_t)block * region.stride, size,
                                showing->writes);
        showing->bytes_left -= size;
    }
}

void buffer_show_sanitizer(const struct buffer *buffer, size_t bytes, bool writes)
{
    buffer_walk(buffer, show_region, &(struct showing){bytes, writes});
}

void piggyback_release(struct piggyback piggyback)
{
    if (piggyback.order)
        piggyback.order->release(piggyback.order);
    if (piggyback.passenger)
        piggyback.passenger->release(piggyback.passenger);
}

uint64_t completion_queue_new_id(void)
{
    static _Atomic uint64_t next_id = MAX_PES;
    return next_id++;
}

bool op_can_be_deferred(const struct op *op)
{
    switch (op->kind) {
    case OP_PUT:
    case OP_SEND:
    case OP_RECEIVE:
        return true;
    case OP_ATOMIC:
        return op->is_nonblocking || !op->amo.is_fetching;
    case OP_GET:
    case OP_COLLECTIVE:
        return op->is_nonblocking;
    default:
        return false;
    }
}

enum access_trait { READS = 0, WRITES = 1, ATOMICALLY = 2 };

struct access_list {
    const struct op *op;
    struct op_access *next;
};

static ALWAYS_INLINE void add(struct access_list *list, const char *role, enum access_place place,
                              unsigned traits, struct buffer buffer)
{
    if (!buffer.region.blocks || !buffer.region.start)
        return;
    const struct op *op = list->op;
    bool is_remote = place == IN_PEER_MEMORY;
    bool is_posted =
        is_remote &&
        (op->kind == OP_PUT || (op->kind == OP_ATOMIC && traits & WRITES && !op->amo.is_fetching));
    bool outlasts_call = op->is_nonblocking && op->kind != OP_WATCH && op->kind != OP_LOCK;
    *list->next++ = (struct op_access){.role = role,
                                       .pe = !is_remote     ? this_pe->number
                                             : op->peer < 0 ? 0
                                                            : op->peer,
                                       .place = place,
                                       .end = is_posted       ? ENDS_ON_COMPLETION
                                              : outlasts_call ? ENDS_ON_LOCAL_COMPLETION
                                                              : ENDS_ON_RETURN,
                                       .writes = traits & WRITES,
                                       .is_atomic = traits & ATOMICALLY,
                                       .buffer = buffer};
}

static ALWAYS_INLINE struct buffer array_at(const void *start, size_t size, size_t count)
{
    return buffer_of(region_of(start, size, count));
}

static ALWAYS_INLINE void list_transfer(struct access_list *list, const struct op *op)
{
    bool is_put = op->kind == OP_PUT;
    add(list, is_put ? "destination" : "source", IN_PEER_MEMORY, is_put ? WRITES : READS,
        op->transfer.remote);
    add(list, is_put ? "source" : "destination", IN_LOCAL_BUFFER, is_put ? READS : WRITES,
        op->transfer.local);
    add(list, "signal", IN_PEER_MEMORY, WRITES | ATOMICALLY,
        array_at(op->transfer.signal.target, sizeof(uint64_t), 1));
}

static ALWAYS_INLINE void list_atomic(struct access_list *list, const struct op *op)
{
    const struct atomic_arrays *arrays = op->amo.arrays;
    bool only_reads = op->amo.atomic.action == ATOMIC_FETCH;
    const char *role = only_reads ? "source" : "destination";
    add(list, op->amo.is_signal ? "signal" : role, IN_PEER_MEMORY,
        (only_reads ? READS : WRITES) | ATOMICALLY,
        arrays ? arrays->target : array_at(op->amo.atomic.target, op->bytes, 1));
    add(list, "fetch buffer", IN_LOCAL_BUFFER, WRITES,
        arrays ? arrays->results : array_at(op->amo.result, op->bytes, 1));
    if (arrays) {
        add(list, "source", IN_LOCAL_BUFFER, READS, arrays->operands);
        add(list, "compared value", IN_LOCAL_BUFFER, READS, arrays->expected);
    }
}

static ALWAYS_INLINE void list_watch(struct access_list *list, const struct op *op)
{
    struct region variables = op->watch.variables;
    size_t count = variables.block_size / variables.element_size;
    add(list, "variable", IN_OWN_MEMORY, READS | ATOMICALLY, buffer_of(variables));
    add(list, "status array", IN_LOCAL_BUFFER, READS,
        array_at(op->watch.excluded, sizeof(int), count));
    add(list, "array of indices", IN_LOCAL_BUFFER, WRITES,
        array_at(op->watch.indices, sizeof(size_t), count));
}

static ALWAYS_INLINE void list_collective(struct access_list *list, const struct op *op)
{
    add(list, "destination", IN_OWN_MEMORY, WRITES, op->collective.result);
    add(list, "source", IN_OWN_MEMORY, READS, op->collective.source);
    add(list, "pSync", IN_WORK_ARRAY, WRITES, buffer_of(op->collective.sync));
    add(list, "pWrk", IN_WORK_ARRAY, WRITES, buffer_of(op->collective.work));
}

size_t op_list_accesses(const struct op *op, struct op_access accesses[MOST_ACCESSES])
{
    struct access_list list = {op, accesses};
    if (op->kind == OP_PUT || op->kind == OP_GET)
        list_transfer(&list, op);
    else if (op->kind == OP_ATOMIC)
        list_atomic(&list, op);
    else if (op->kind == OP_WATCH)
        list_watch(&list, op);
    else if (op->kind == OP_COLLECTIVE)
        list_collective(&list, op);
    else if (op->kind == OP_SEND)
        add(&list, "send buffer", IN_LOCAL_BUFFER, READS, op->message.buffer);
    else if (op->kind == OP_RECEIVE)
        add(&list, "receive buffer", IN_LOCAL_BUFFER, WRITES, op->message.buffer);
    else if (op->kind == OP_FILE_ACCESS)
        add(&list, "buffer", IN_LOCAL_BUFFER, op->file.writes ? READS : WRITES, op->file.buffer);
    else if ((op->kind == OP_LOCK || op->kind == OP_UNLOCK) && op->is_symmetric)
        add(&list, "lock", IN_PEER_MEMORY, WRITES | ATOMICALLY,
            array_at(op->lock.word, sizeof(long), 1));
    return (size_t)(list.next - accesses);
}
