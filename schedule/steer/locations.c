/* A name is the PE in the top 16 bits, and below them an offset in one of four areas. */
#include "schedule/steer/locations.h"

#include "core/heap/partition.h"
#include "schedule/array.h"

#include <sys/param.h>

#define IMAGE_AREA (UINT64_C(1) << 45)
#define WINDOW_AREA (UINT64_C(1) << 46)
#define LOCK_AREA (UINT64_C(1) << 47)
enum { PE_SHIFT = 48 };

struct block {
    char *start;
    size_t size;
    uint64_t name;  /* of its first byte; 0 unless it is in a window */
    uint64_t queue; /* with which it ends, or 0 */
};

static struct pe_memory {
    ARRAY_OF(struct block) blocks;
    ARRAY_OF(int) pointed_at;
    uint64_t names_used;
} * by_pe;

static bool is_any_shared;

void locations_open(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
}

static const struct block *window_over(int pe, const char *start, size_t size)
{
    for (size_t index = 0; index < by_pe[pe].blocks.count; index++) {
        const struct block *block = &by_pe[pe].blocks.items[index];
        if (block->name && (uintptr_t)start < (uintptr_t)block->start + block->size &&
            (uintptr_t)block->start < (uintptr_t)start + size)
            return block;
    }
    return NULL;
}

static uint64_t name_by(const struct block *block, const void *address)
{
    return block->name + ((uintptr_t)address - (uintptr_t)block->start);
}

/* Windows that overlap agree on the names of their bytes. The gaps leave room for that. */
static void expose(const struct op *op)
{
    struct pe_memory *own = &by_pe[this_pe->number];
    struct block block = {op->memory.start, op->memory.size, 0, op->queue->id};
    const struct block *earlier = window_over(this_pe->number, block.start, block.size);
    uint64_t room = round_up(block.size, sizeof(uint64_t));
    block.name = earlier ? name_by(earlier, block.start) : WINDOW_AREA + own->names_used + room;
    own->names_used = (own->names_used + 3 * room) % WINDOW_AREA;
    APPEND(own->blocks, block);
}

static void forget(const struct op *op)
{
    struct pe_memory *own = &by_pe[this_pe->number];
    size_t kept = 0;
    for (size_t index = 0; index < own->blocks.count; index++) {
        struct block block = own->blocks.items[index];
        if (op->kind == OP_QUEUE_END ? !block.name || block.queue != op->queue->id
                                     : block.start != op->memory.start)
            own->blocks.items[kept++] = block;
    }
    own->blocks.count = kept;
}

void locations_take_notice(const struct op *op)
{
    struct pe_memory *own = &by_pe[this_pe->number];
    if (op->kind == OP_MEMORY_EXPOSED || op->kind == OP_MEMORY_SHARED) {
        is_any_shared |= op->kind == OP_MEMORY_SHARED && job.npes > 1;
        expose(op);
    } else if (op->kind == OP_MEMORY_GIVEN) {
        APPEND(own->blocks, (struct block){op->memory.start, op->memory.size, 0, 0});
    } else if (op->kind == OP_MEMORY_RETURNED || op->kind == OP_QUEUE_END) {
        forget(op);
    } else if (op->kind == OP_POINTER && !pe_can_store_to(this_pe->number, op->peer)) {
        is_any_shared = true;
        APPEND(own->pointed_at, op->peer);
    }
}

uint64_t location_of(int pe, const void *address)
{
    uint64_t owner = (uint64_t)pe << PE_SHIFT;
    size_t offset = (uintptr_t)address - (uintptr_t)job.pes[pe].heap;
    if (offset < partitions.reach)
        return owner | offset;
    offset = (uintptr_t)address - (uintptr_t)job.pes[pe].image;
    if (segment_at(job.pes[pe].executable, offset))
        return owner | IMAGE_AREA | offset;
    const struct block *window = window_over(pe, address, 1);
    return owner | (window ? name_by(window, address) : IMAGE_AREA / 2 * 3 + offset % 4096);
}

uint64_t location_of_lock(int pe, uint64_t set)
{
    return (uint64_t)pe << PE_SHIFT | LOCK_AREA | set * sizeof(uint64_t) % LOCK_AREA;
}

struct footprint reading_all_of(int pe)
{
    return (struct footprint){(uint64_t)pe << PE_SHIFT, LOCK_AREA, .mode = READS_BYTES};
}

bool pe_can_store_to(int pe, int peer)
{
    for (size_t index = 0; index < by_pe[pe].pointed_at.count; index++)
        if (by_pe[pe].pointed_at.items[index] == peer)
            return true;
    return pe == peer;
}

bool pes_share_memory(void)
{
    return is_any_shared;
}

void locations_visit(int pe, region_visitor *visit, void *context)
{
    for (size_t index = 0; index < by_pe[pe].blocks.count; index++) {
        const struct block *block = &by_pe[pe].blocks.items[index];
        visit(region_of(block->start, 1, block->size), context);
    }
}
