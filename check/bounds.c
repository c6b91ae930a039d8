/* An argument must lie within one heap block or one global. Finding the object takes a lock or a
 * search, so each thread remembers the last few. */
#include "check/arguments.h"

#include "core/findings/memory_object.h"
#include "core/findings/symmetric_object.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/job/memo.h"

enum { REMEMBERED = 16 };

struct known_objects {
    uint64_t generation; /* the heap's */
    unsigned count;      /* ever remembered in that generation */
    struct {
        uintptr_t start;
        size_t size;
    } objects[REMEMBERED];
};

bool is_in_known_object(const char *start, size_t length)
{
    struct known_objects *known = thread_memo(MEMO_SYMMETRIC_OBJECTS, sizeof *known);
    uint64_t generation = atomic_load_explicit(&heap_generation, memory_order_relaxed);
    if (UNLIKELY(known->generation != generation)) {
        known->generation = generation;
        known->count = 0;
    }
    for (unsigned index = 0; index < known->count && index < REMEMBERED; index++)
        if (lies_within((uintptr_t)start - known->objects[index].start, length,
                        known->objects[index].size))
            return true;
    return false;
}

void remember_object(const char *start, size_t size)
{
    struct known_objects *known = thread_memo(MEMO_SYMMETRIC_OBJECTS, sizeof *known);
    unsigned index = known->count++ % REMEMBERED;
    known->objects[index].start = (uintptr_t)start;
    known->objects[index].size = size;
}

static void report_freed(struct call call, const struct argument *argument)
{
    struct finding *finding =
        argument_finding(FINDING_USE_AFTER_FREE, call, argument, "is in a block that was freed");
    finding_help(finding, "free a block after its last use; after shmem_realloc, use only the "
                          "pointer that it returned");
    finding_report(finding);
}

static void report_outside(struct call call, const struct argument *argument,
                           struct symmetric_object object)
{
    bool starts_inside = (size_t)(argument->given - object.start) < object.size;
    const char *relation = starts_inside                    ? "runs past the end"
                           : argument->given < object.start ? "is before the start"
                                                            : "is past the end";
    struct finding *finding =
        finding_new(FINDING_OUT_OF_BOUNDS, "the %s of %s %s of %s", argument->role, call.routine,
                    relation, object.name ? object.name : "its heap block");
    finding_site(finding, this_pe->number, call);
    finding_address(finding, starts_inside ? argument->given : object.start);
    struct region given = argument->region;
    given.start = argument->given;
    finding_overrun(finding, given);
    finding_help(finding, "check the index, the count and any stride, which are in elements%s",
                 object.name ? "" : ", and the size given to shmem_malloc, which is in bytes");
    finding_report(finding);
}

static void report_no_block(struct call call, const struct argument *argument)
{
    struct finding *finding =
        argument_finding(FINDING_OUT_OF_BOUNDS, call, argument, "is in no allocated block");
    finding_help(finding, "check the index, and that the block was neither freed nor allocated "
                          "before the last shmem_finalize");
    finding_report(finding);
}

static bool is_in_heap(const char *address)
{
    return (uintptr_t)address - (uintptr_t)this_pe->heap <
           atomic_load_explicit(&partitions.reach, memory_order_relaxed);
}

static NOINLINE void look_up(struct call call, const struct argument *argument)
{
    struct symmetric_object object = object_near(argument->given);
    size_t offset = (uintptr_t)argument->given - (uintptr_t)object.start;
    if (!object.start) {
        if (is_in_heap(argument->given) && !finding_is_repeat(FINDING_OUT_OF_BOUNDS, call))
            report_no_block(call, argument);
    } else if (object.is_freed && offset < object.size) {
        if (!finding_is_repeat(FINDING_USE_AFTER_FREE, call))
            report_freed(call, argument);
    } else if (lies_within(offset, argument_length(argument), object.size)) {
        remember_object(object.start, object.size);
    } else if (!finding_is_repeat(FINDING_OUT_OF_BOUNDS, call)) {
        report_outside(call, argument, object);
    }
}

static void require_within_private_object(struct call call, const struct argument *argument)
{
    struct region span = region_span(argument->region);
    struct memory_object object = memory_object_at(span.start, call);
    if (LIKELY(memory_object_holds(&object, span.start, span.block_size)))
        return;
    object = memory_object_afresh(span.start, call);
    if (memory_object_holds(&object, span.start, span.block_size))
        return;
    struct buffer_use use = {call, argument->role, span.start, span.block_size, argument->writes};
    struct finding *finding = overrun_finding(&use, &object);
    if (!finding)
        return;
    if (!finding->help)
        finding_help(finding,
                     "make the buffer larger, or check the count and any stride, which "
                     "are in units of %zu byte%s",
                     argument->region.element_size, argument->region.element_size > 1 ? "s" : "");
    overrun_raise(finding, &use);
}

void require_within_object(struct call call, const struct argument *argument)
{
    /* Most local buffers are on the stack. */
    uintptr_t on_stack = (uintptr_t)argument->given - (uintptr_t)this_thread->stack;
    bool is_on_stack = on_stack < this_thread->stack_size;
    if (!is_on_stack && is_in_known_object(argument->given, argument_length(argument)))
        return;
    if (!is_on_stack &&
        (is_in_heap(argument->given) || symmetric_room(argument->given, ACCESS_READ)))
        look_up(call, argument);
    else
        require_within_private_object(call, argument);
}
