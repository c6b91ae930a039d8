#include "trace/tally.h"

#include "core/memory.h"

#include <stdlib.h>

static COLD struct recent_range find_range(size_t key)
{
    uint64_t heap_changes = touched_heap_changes;
    return (struct recent_range){touched_find(key), heap_changes};
}

static ALWAYS_INLINE bool still_holds(const struct recent_range *recent, size_t key)
{
    return key - recent->range.key < recent->range.size &&
           recent->heap_changes == touched_heap_changes;
}

static COLD struct recent_use find_use(struct tally *tally, size_t key)
{
    struct recent_range found = find_range(key);
    struct object_use *use;
    HASH_FIND(hh, tally->uses, &found.range.object, sizeof found.range.object, use);
    if (!use) {
        use = allocate(1, sizeof *use);
        use->object = found.range.object;
        HASH_ADD(hh, tally->uses, object, sizeof use->object, use);
    }
    return (struct recent_use){use, found};
}

void tally_access(struct event *event, enum object_role role, int pe, const char *address,
                  size_t read, size_t written)
{
    size_t key = touched_key(address, pe);
    if (role == ROLE_MAIN) {
        event->object = 0;
        event->offset = (uintptr_t)address;
    }
    if (key == NOT_SYMMETRIC)
        return;
    struct recent_use *recent = &event->tally->recent[role];
    if (UNLIKELY(!still_holds(&recent->found, key)))
        *recent = find_use(event->tally, key);

    struct object_use *use = recent->use;
    use->calls += role == ROLE_MAIN || use->object != event->object;
    use->bytes_read += read;
    use->bytes_written += written;
    if (role == ROLE_MAIN && use->object) {
        event->object = use->object;
        event->offset = key - recent->found.range.key;
    }
}

static void find_local_object(struct event *event, const char *local)
{
    struct recent_range *recent = &event->tally->recent_local;
    size_t key = touched_key(local, event->tally->pe);
    if (key == NOT_SYMMETRIC)
        return;
    if (!still_holds(recent, key))
        *recent = find_range(key);
    event->local_object = recent->range.object;
    if (event->local_object)
        event->local_offset = key - recent->range.key;
}

static bool is_same_layout(const struct shape *one, const struct shape *other)
{
    return one->block_size == other->block_size && one->blocks == other->blocks &&
           one->source_stride == other->source_stride && one->dest_stride == other->dest_stride &&
           one->object == other->object;
}

static uint8_t shape_number(struct tally *tally, const struct shape *shape)
{
    for (uint8_t index = 0; index < tally->shape_count; index++)
        if (is_same_layout(&tally->shapes[index], shape))
            return index + 1;
    if (tally->shape_count == MOST_SHAPES)
        return 0;
    tally->shapes = reallocate(tally->shapes, tally->shape_count + 1U, sizeof *shape);
    tally->shapes[tally->shape_count++] = *shape;
    return tally->shape_count;
}

/* For a side that is cut into blocks like the pattern, or is all of one piece; else 0. An MPI
 * datatype can make the sides differ. */
static ptrdiff_t stride_like(const struct region *side, const struct region *pattern)
{
    if (side->blocks == 1)
        return (ptrdiff_t)pattern->block_size;
    return side->blocks == pattern->blocks ? side->stride : 0;
}

static void note_shape(struct event *event, const struct op *op)
{
    const struct region *local = &op->transfer.local.region, *remote = &op->transfer.remote.region;
    const struct region *pattern = remote->blocks > 1 ? remote : local;
    find_local_object(event, local->start);
    struct shape shape = {
        .element_size = pattern->element_size,
        .block_size = pattern->block_size,
        .blocks = pattern->blocks,
        .source_stride = stride_like(op->kind == OP_PUT ? local : remote, pattern),
        .dest_stride = stride_like(op->kind == OP_PUT ? remote : local, pattern),
        .peer = op->peer,
        .object = event->object,
        .offset = event->offset,
        .local_object = event->local_object,
        .local_offset = event->local_offset,
    };
    if (shape.source_stride && shape.dest_stride)
        event->shape = shape_number(event->tally, &shape);
}

static void extend_run(struct tally *tally, int peer, const struct region *remote, uint64_t phase)
{
    struct run *run = &tally->run;
    ptrdiff_t step = (ptrdiff_t)((uintptr_t)remote->start - (uintptr_t)run->remote);
    if (phase != run->phase || peer != run->peer || remote->block_size != run->size || !run->length)
        run->length = 1;
    else
        run->length = step == run->step ? run->length + 1 : 2;
    run->peer = peer;
    run->remote = remote->start;
    run->step = step;
    run->size = remote->block_size;
    run->phase = phase;

    struct runs *runs = &tally->runs;
    if (run->length > SHORTEST_RUN)
        runs->calls++;
    else if (run->length == SHORTEST_RUN)
        *runs = (struct runs){runs->count + 1, runs->calls + SHORTEST_RUN, remote->block_size,
                              remote->element_size, step};
}

bool tally_pattern(struct event *event, const struct op *transfer, uint64_t phase)
{
    const struct region *remote = &transfer->transfer.remote.region;
    if (remote->blocks > 1 || transfer->transfer.local.region.blocks > 1) {
        note_shape(event, transfer);
        return false;
    }
    if (!remote->blocks || remote->block_size > SMALL_TRANSFER_BYTES ||
        transfer->transfer.signal.target)
        return false;
    extend_run(event->tally, transfer->peer, remote, phase);
    return event->tally->run.length == 1 || event->tally->run.step != 0;
}

bool tally_send(struct tally *tally, const struct op *send, uint64_t phase)
{
    if (!send->bytes || send->bytes > SMALL_TRANSFER_BYTES || send->message.is_synchronous)
        return false;
    extend_run(tally, send->peer, &(struct region){.block_size = send->bytes}, phase);
    return true;
}

void tally_destroy(struct tally *tally)
{
    struct object_use *use, *next;
    HASH_ITER(hh, tally->uses, use, next) {
        HASH_DEL(tally->uses, use);
        free(use);
    }
    free(tally->shapes);
    free(tally);
}
