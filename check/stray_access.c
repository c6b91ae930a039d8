#include "check/stray_access.h"

#include "check/arguments.h"
#include "core/findings/symmetric_object.h"
#include "core/heap/partition.h"

static COLD void report(const char *given, const char *own, size_t size, bool writes,
                        struct call call, struct symmetric_object block)
{
    const char *access = call.routine ? call.routine : writes ? "a store" : "a load";
    size_t offset = (uintptr_t)own - (uintptr_t)block.start;
    bool is_stale = block.is_freed && offset < block.size;
    if (finding_is_repeat(is_stale ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS, call))
        return;
    struct finding *finding =
        is_stale ? finding_new(FINDING_USE_AFTER_FREE, "%s uses a symmetric block that was freed",
                               access)
                 : finding_new(FINDING_OUT_OF_BOUNDS, "%s %s of its symmetric block", access,
                               own < block.start     ? "is before the start"
                               : offset < block.size ? "runs past the end"
                                                     : "is past the end");
    finding_site(finding, this_pe->number, call);
    finding_address(finding, own < block.start ? given + (block.start - own) : given);
    if (!is_stale)
        finding_overrun(finding, region_of(own, call.routine ? 1 : size, call.routine ? size : 1));
    finding_help(finding, "%s",
                 is_stale ? "free a block after its last use; after shmem_realloc, use only the "
                            "pointer that it returned"
                          : "check the index, and the size given to shmem_malloc, which is in "
                            "bytes");
    finding_report(finding);
}

void judge_own_access(const char *start, size_t size, bool writes, struct call call)
{
    if (!partitions.allocator || !this_thread)
        return;
    const char *own = start;
    if ((uintptr_t)start - (uintptr_t)this_pe->heap >= partitions.reach) {
        struct place place = place_of(start);
        if (place.area != PLACE_HEAP)
            return;
        own = this_pe->heap + place.offset;
    }
    if (is_in_known_object(own, size))
        return;
    struct symmetric_object block = object_near(own);
    if (!block.start)
        return;
    if (!block.is_freed && lies_within((uintptr_t)own - (uintptr_t)block.start, size, block.size))
        remember_object(block.start, block.size);
    else
        report(start, own, size, writes, call, block);
}
