#include "core/heap/partition.h"

#include "core/heap/heap.h"
#include "core/memory.h"
#include "core/system/os.h"

#include <stdio.h>
#include <sys/param.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Address space is plentiful, so a default partition is larger than most machines' memory. */
#define DEFAULT_STRIDE (256 * GIB)
#define DEFAULT_RESERVATION (32768 * GIB)
#define LARGEST_RESERVATION (131072 * GIB)
/* Some first-level caches (AMD Zen's) cannot hold two lines whose addresses agree in the low 28
 * bits, as two PEs' copies of an object would. So partitions lie an odd multiple of this apart. */
#define LARGEST_ALIGNMENT (64 * MIB)
/* A whole number of pages on every system. */
#define GUARD ((size_t)64 << 10)
/* Real heaps have room beyond the last block, and some programs get away with using it. */
#define SLACK (64 * MIB)

struct partitions partitions;

static char *reservation;
/* From one partition to the next; of each one's start; and how much of each the allocator uses. */
static size_t stride, alignment, span;

static void set_reach(size_t reach)
{
    partitions.reach = reach;
    partitions.element_reach = reach ? reach - LARGEST_ELEMENT + 1 : 0;
}

static size_t alignment_for(size_t size)
{
    size_t power = GUARD;
    while (power < LARGEST_ALIGNMENT && 2 * power <= size)
        power *= 2;
    return power;
}

static bool reserve_given_size(size_t size)
{
    if (size > LARGEST_RESERVATION / (size_t)job.npes)
        return false;
    partitions.size = round_up(size, HEAP_GRANULE);
    span = heap_span(partitions.size, job.options.check);
    alignment = alignment_for(partitions.size);
    stride = round_up(span + GUARD, alignment) | alignment;
    reservation = os_reserve(stride * (size_t)job.npes, alignment);
    return reservation;
}

/* Under `ulimit -v`, `ulimit -d` or valgrind, takes what fits with half as much left over for the
 * program, or more if its stacks need it. */
static bool reserve_default_size_beside(size_t stacks)
{
    size_t largest = MIN(os_writable_limit() / 2, DEFAULT_RESERVATION);
    for (size_t power = DEFAULT_STRIDE; power >= 4 * GUARD; power /= 2) {
        alignment = alignment_for(power);
        stride = power >= GIB ? power - alignment : power;
        size_t total = stride * (size_t)job.npes, spare = MAX(total / 2, stacks + total / 4);
        reservation = total > largest ? NULL : os_reserve(total + spare, alignment);
        if (reservation) {
            os_release(reservation + total, spare);
            partitions.size = stride - GUARD;
            while (partitions.size &&
                   heap_span(partitions.size, job.options.check) > stride - GUARD)
                partitions.size = partitions.size / GUARD / 2 * GUARD;
            span = heap_span(partitions.size, job.options.check);
            return true;
        }
    }
    return false;
}

/* If the stacks fit beside no heap at all, the start of the threads will say so. */
static bool reserve_default_size(void)
{
    size_t stacks = (job.program->stack_size + STACK_GUARD_SIZE) * (size_t)job.npes;
    return reserve_default_size_beside(stacks) || reserve_default_size_beside(0);
}

bool partitions_open(void)
{
    const struct options *options = &job.options;
    if (options->has_symmetric_size && !reserve_given_size(options->symmetric_size)) {
        fprintf(stderr,
                "shmemu: a heap of %zu bytes for each PE does not fit in the address space (see "
                "`ulimit -v`); lower SHMEM_SYMMETRIC_SIZE, or leave it unset\n",
                options->symmetric_size);
        return false;
    }
    if (!options->has_symmetric_size && !reserve_default_size()) {
        fprintf(
            stderr,
            "shmemu: no address space for the heaps of %d PEs; raise `ulimit -v` or `ulimit -d`\n",
            job.npes);
        return false;
    }
    if (job.npes > MOST_PES_WITH_HUGE_PAGES)
        os_avoid_huge_pages(reservation, stride * (size_t)job.npes);
    set_reach(0);
    for (int pe = 0; pe < job.npes; pe++)
        job.pes[pe].heap = reservation + (size_t)pe * stride;
    job_debug("%d PEs on %d cores, with heaps of %zu bytes from %p", job.npes, job.cores,
              partitions.size, (void *)reservation);
    return true;
}

void partitions_close(void)
{
    if (reservation)
        os_release(reservation, stride * (size_t)job.npes);
    reservation = NULL;
    set_reach(0);
    heap_destroy(partitions.allocator);
    partitions.allocator = NULL;
}

void partitions_reset_allocator(void)
{
    heap_destroy(partitions.allocator);
    partitions.allocator = heap_create(partitions.size, job.options.check);
}

bool partitions_reach(size_t end)
{
    if (end + SLACK / 2 <= partitions.reach || partitions.reach == span)
        return true;
    size_t reach = MIN(round_up(end + end / 4 + SLACK, GUARD), span);
    for (int pe = 0; pe < job.npes; pe++)
        if (!os_make_usable(job.pes[pe].heap + partitions.reach,
                            round_up(reach, GUARD) - partitions.reach))
            return false;
    set_reach(reach);
    return true;
}

size_t partitions_alignment(void)
{
    return alignment;
}

size_t symmetric_room(const void *address, enum access access)
{
    size_t offset = (uintptr_t)address - (uintptr_t)this_pe->heap, reach = partitions.reach;
    if (offset < reach)
        return reach - offset;
    offset = (uintptr_t)address - (uintptr_t)this_pe->image;
    const struct segment *segment = segment_at(this_pe->executable, offset);
    if (!segment || (access == ACCESS_WRITE && !segment->is_writable))
        return 0;
    return segment->offset + segment->size - offset;
}

char *translate_or_null(const void *address, size_t length, int pe, enum access access)
{
    char *remote = translate_quickly(address, length, &job.pes[pe]);
    if (remote)
        return remote;
    size_t room = symmetric_room(address, access);
    if (!room || length > room)
        return NULL;
    size_t offset = (uintptr_t)address - (uintptr_t)this_pe->heap;
    if (offset < partitions.reach)
        return job.pes[pe].heap + offset;
    return job.pes[pe].image + ((uintptr_t)address - (uintptr_t)this_pe->image);
}

struct place place_of(const void *address)
{
    size_t offset = (uintptr_t)address - (uintptr_t)reservation;
    if (reservation && offset / stride < (size_t)job.npes)
        return (struct place){PLACE_HEAP, (int)(offset / stride), offset % stride};

    /* Nearly always it is the caller's own, so the search begins there. */
    int first = this_thread ? this_pe->number : 0;
    for (int step = 0; step < job.npes && program_segments->count; step++) {
        const struct pe *pe = &job.pes[(first + step) % job.npes];
        offset = (uintptr_t)address - (uintptr_t)pe->image;
        if (pe->image && segment_at(pe->executable, offset))
            return (struct place){PLACE_IMAGE, pe->number, offset};
    }
    return (struct place){PLACE_NOWHERE, -1, 0};
}
