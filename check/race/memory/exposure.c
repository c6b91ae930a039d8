#include "check/race/memory/exposure.h"

#include "check/race/memory/shadow.h"
#include "core/heap/partition.h"
#include "core/job/ending.h"
#include "core/memory.h"

#include <stdlib.h>
#include <utlist.h>

/* A window may span the whole address space. */
#define MOST_BYTES_EXPOSED ((size_t)64 << 30)

static struct exposing_queue {
    uint64_t id;
    struct exposure *by_start;
    UT_hash_handle hh;
} * queues;
static struct exposure *shared;
static struct exposure **on_stacks; /* by PE */

void exposures_open(void)
{
    on_stacks = allocate((size_t)job.npes, sizeof *on_stacks);
}

static struct exposure **list_of(const struct exposure *exposure)
{
    return exposure->is_shared ? &shared : exposure->frame ? &on_stacks[exposure->pe] : NULL;
}

static bool holds(const struct exposure *exposure, const void *address)
{
    return (uintptr_t)address - (uintptr_t)exposure->start < exposure->size;
}

static void count_in_chunks(const struct exposure *exposure, int change)
{
    uintptr_t from = (uintptr_t)exposure->start, end = from + exposure->size;
    for (; from < end; from = shadow_next_boundary(from, CHUNK_SIZE, end)) {
        struct chunk *chunk = shadow_open_chunk(from);
        if (!chunk)
            job_refuse(SHADOW_NO_ROOM);
        chunk->exposures += (size_t)change;
    }
}

static void remove_exposure(struct exposing_queue *queue, struct exposure *exposure)
{
    count_in_chunks(exposure, -1);
    struct exposure **list = list_of(exposure);
    if (list)
        DL_DELETE(*list, exposure);
    HASH_DEL(queue->by_start, exposure);
    free(exposure);
}

static struct exposing_queue *find_queue(uint64_t id)
{
    struct exposing_queue *queue;
    HASH_FIND(hh, queues, &id, sizeof id, queue);
    return queue;
}

void exposure_begin(const struct op *op, const struct return_slot *frame)
{
    char *start = op->memory.start;
    if (op->memory.size > MOST_BYTES_EXPOSED)
        return;
    struct exposing_queue *queue = find_queue(op->queue->id);
    if (!queue) {
        queue = allocate(1, sizeof *queue);
        queue->id = op->queue->id;
        HASH_ADD(hh, queues, id, sizeof queue->id, queue);
    }
    struct exposure *exposure;
    HASH_FIND_PTR(queue->by_start, &start, exposure);
    if (exposure)
        remove_exposure(queue, exposure);
    /* It may have been allocated unseen. */
    if (place_of(start).area == PLACE_NOWHERE && !exposure_is_shared(start) && op->memory.size)
        shadow_clear((uintptr_t)start / WORD * WORD,
                     (uintptr_t)start % WORD + op->memory.size + WORD - 1);
    exposure = allocate(1, sizeof *exposure);
    *exposure = (struct exposure){start,
                                  op->memory.size,
                                  this_pe->number,
                                  op->kind == OP_MEMORY_SHARED,
                                  op->memory.ends_with_queue,
                                  op->memory.is_attached,
                                  .call = op->call};
    HASH_ADD_PTR(queue->by_start, start, exposure);
    exposure->frame = frame;
    struct exposure **list = list_of(exposure);
    if (list)
        DL_APPEND(*list, exposure);
    count_in_chunks(exposure, 1);
}

struct region exposures_end(uint64_t id)
{
    struct region freed = {0};
    struct exposing_queue *queue = find_queue(id);
    if (!queue)
        return freed;
    struct exposure *exposure, *next;
    HASH_ITER(hh, queue->by_start, exposure, next) {
        if (exposure->ends_with_queue)
            freed = region_of(exposure->start, 1, exposure->size);
        else if (exposure->is_shared)
            shadow_clear((uintptr_t)exposure->start, exposure->size + WORD - 1);
        remove_exposure(queue, exposure);
    }
    HASH_DEL(queues, queue);
    free(queue);
    return freed;
}

void exposures_close(void)
{
    while (queues)
        exposures_end(queues->id);
    free(on_stacks);
}

bool exposure_is_shared(const void *address)
{
    const struct exposure *exposure;
    DL_FOREACH(shared, exposure)
        if (holds(exposure, address))
            return true;
    return false;
}

static bool is_abandoned(const struct exposure *exposure)
{
    return exposure->frame && frame_has_returned(exposure->frame);
}

const struct exposure *exposure_at(const void *address)
{
    const struct exposure *best = NULL;
    for (const struct exposing_queue *queue = queues; queue; queue = queue->hh.next)
        for (const struct exposure *one = queue->by_start; one; one = one->hh.next)
            if (holds(one, address) && (!best || !is_abandoned(one)))
                best = one;
    return best;
}

/* Another function may have exposed the same place since. */
const struct exposure *exposure_abandoned_at(int pe, const void *address)
{
    for (struct exposure *exposure = on_stacks[pe], *next; exposure; exposure = next) {
        next = exposure->next;
        if (!holds(exposure, address) || !is_abandoned(exposure))
            continue;
        if (is_abandoned(exposure_at(address)))
            return exposure;
        DL_DELETE(on_stacks[pe], exposure);
        exposure->frame = NULL;
    }
    return NULL;
}

const struct exposure *exposure_abandoned_by(uint64_t id)
{
    const struct exposing_queue *queue = find_queue(id);
    const struct exposure *exposure = queue ? queue->by_start : NULL;
    return exposure && exposure->size && !exposure->is_attached && is_abandoned(exposure) ? exposure
                                                                                          : NULL;
}

size_t exposure_size_within(const void *start, size_t size)
{
    uintptr_t first = (uintptr_t)start, from = first, end = first + size;
    if (place_of(start).area != PLACE_NOWHERE)
        return 0;
    while (from < end && shadow_may_be_exposed(from))
        from = shadow_next_boundary(from, CHUNK_SIZE, end);
    return from - first;
}
