#include "schedule/steer/pe_state.h"

#include "core/heap/private_blocks.h"
#include "core/job/job.h"
#include "schedule/array.h"
#include "schedule/steer/locations.h"
#include "schedule/steer/surroundings.h"

#include <string.h>
#include <unwind.h>

/* Those that a call preserves, by their numbers in DWARF. */
#if defined(__x86_64__)
static const int saved_registers[] = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
static const int saved_registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                      29, 72, 73, 74, 75, 76, 77, 78, 79};
#endif

static THREAD_LOCAL ARRAY_OF(struct region) symmetric_blocks;

void pe_state_take_notice(const struct op *op)
{
    if (op->kind == OP_ALLOCATED)
        APPEND(symmetric_blocks, region_of(this_pe->heap + op->block.offset, 1, op->block.size));
    for (size_t index = symmetric_blocks.count; op->kind == OP_FREED && index--;) {
        if (symmetric_blocks.items[index].start == this_pe->heap + op->block.offset) {
            symmetric_blocks.items[index] = symmetric_blocks.items[--symmetric_blocks.count];
            break;
        }
    }
}

static void visit_memory(region_visitor *visit, void *context)
{
    job.program->visit_variables(visit, context);
    private_blocks_visit(visit, context);
    locations_visit(this_pe->number, visit, context);
    for (size_t index = 0; index < symmetric_blocks.count; index++)
        visit(symmetric_blocks.items[index], context);
}

static void add_size(struct region region, void *total)
{
    *(size_t *)total += region.block_size;
}

size_t pe_state_size(void)
{
    size_t total = 0;
    visit_memory(add_size, &total);
    return total;
}

static ALWAYS_INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* A sum, since the blocks come in no fixed order. */
__attribute__((no_sanitize("address"))) static void add_digest(struct region region, void *digest)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;
    enum { LANES = 4 };
    uint64_t lanes[LANES] = {(uintptr_t)region.start, 1, 2, 3};
    size_t done = 0;
    for (; done + sizeof lanes <= region.block_size; done += sizeof lanes)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] = mix(lanes[lane], ((const loose_word *)(region.start + done))[lane]);
    uint64_t hash = mix(mix(mix(mix(0, lanes[0]), lanes[1]), lanes[2]), lanes[3]);
    for (; done < region.block_size; done++)
        hash = mix(hash, (unsigned char)region.start[done]);
    *(uint64_t *)digest += hash;
}

struct frame_search {
    const void *return_address;
    char *stack;
    uint64_t digest;
};

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *argument)
{
    struct frame_search *search = argument;
    if (_Unwind_GetIP(frame) != (uintptr_t)search->return_address)
        return _URC_NO_REASON;
    search->stack = (char *)_Unwind_GetCFA(frame);
    for (size_t index = 0; index < COUNT_OF(saved_registers); index++)
        search->digest = mix(search->digest, _Unwind_GetGR(frame, saved_registers[index]));
    return _URC_END_OF_STACK;
}

/* So that the unwinder knows a place for each register. */
static NOINLINE void find_frame(struct frame_search *search)
{
    __builtin_unwind_init();
    _Unwind_Backtrace(look_at_frame, search);
    __asm__ volatile("" ::: "memory");
}

uint64_t pe_state_digest(struct call call)
{
    struct frame_search search = {call.return_address, NULL, surroundings_readings()};
    find_frame(&search);
    /* Above the first frame lies the library's own thread-local state. */
    size_t depth = (uintptr_t)this_thread->first_frame - (uintptr_t)search.stack;
    if (depth > this_thread->stack_size)
        return 0;
    add_digest(region_of(search.stack, 1, depth), &search.digest);
    visit_memory(add_digest, &search.digest);
    return search.digest | 1;
}
