/* Puts each access of an operation to the rules. */
#include "check/arguments.h"

#include "core/heap/partition.h"
#include "core/job/job.h"

static ALWAYS_INLINE char *as_given(const char *remote, int pe)
{
    const struct pe *peer = &job.pes[pe];
    size_t offset = (uintptr_t)remote - (uintptr_t)peer->heap;
    return offset < atomic_load_explicit(&partitions.reach, memory_order_relaxed)
               ? this_pe->heap + offset
               : this_pe->image + (remote - peer->image);
}

struct finding *argument_finding(enum finding_kind kind, struct call call,
                                 const struct argument *argument, const char *complaint)
{
    struct finding *finding =
        finding_new(kind, "the %s of %s %s", argument->role, call.routine, complaint);
    finding_site(finding, this_pe->number, call);
    finding_address(finding, argument->given);
    return finding;
}

static COLD void judge_alignment(const struct op *op, const struct argument *argument)
{
    /* A complex number is aligned like each of its halves. */
    bool is_complex = op->kind == OP_COLLECTIVE && op->collective.scalar >= SCALAR_COMPLEX_FLOAT;
    size_t alignment = argument->region.element_size / (is_complex ? 2 : 1);
    if ((uintptr_t)argument->given % alignment == 0 ||
        finding_is_repeat(FINDING_BAD_ARGUMENT, op->call))
        return;
    struct finding *finding =
        argument_finding(FINDING_BAD_ARGUMENT, op->call, argument, "is misaligned");
    finding_detail(finding, "the routine needs an address that is a multiple of %zu", alignment);
    finding_help(finding, "give the object the routine's own type, not packed or cut from a char "
                          "array; shmem_putmem and shmem_getmem take any address");
    finding_report(finding);
}

/* The standard exempts only reductions, but the tests of Sandia OpenSHMEM broadcast in place. */
static bool is_source_in_place(const struct op *op, const struct op_access *access)
{
    return op->kind == OP_COLLECTIVE && !access->writes && op->collective.result.region.blocks &&
           (op->collective.may_be_in_place || op->collective.flow == FLOW_ROOT_TO_ALL) &&
           access->buffer.region.start == op->collective.result.region.start;
}

static NOINLINE void judge_arguments(const struct op *op)
{
    struct op_access accesses[MOST_ACCESSES];
    struct argument arguments[MOST_ACCESSES];
    size_t count = 0;

    /* Bounds first, because an overrun often ends in another argument. */
    for (const struct op_access *access = accesses, *end = access + op_list_accesses(op, accesses);
         access < end; access++) {
        const struct region *region = &access->buffer.region;
        /* A stride below 1 has been reported, and the rules walk upward. */
        if (is_source_in_place(op, access) || (region->blocks > 1 && region->stride <= 0))
            continue;
        struct argument *argument = &arguments[count++];
        *argument = (struct argument){
            access->role, *region,
            access->place == IN_PEER_MEMORY ? as_given(region->start, access->pe) : region->start,
            access->writes};
        require_within_object(op->call, argument);
        if (access->place != IN_LOCAL_BUFFER &&
            (uintptr_t)argument->given & (region->element_size - 1))
            judge_alignment(op, argument);
    }
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            require_apart(op->call, &arguments[earlier], &arguments[later]);
}

/* Programs make atomics by the million, so the usual one is passed without making a list. */
void require_valid_arguments(const struct op *op)
{
    if (op->kind != OP_ATOMIC || op->amo.result ||
        (uintptr_t)op->amo.atomic.target & (op->bytes - 1) ||
        !is_in_known_object(as_given(op->amo.atomic.target, op->peer), op->bytes))
        judge_arguments(op);
}
