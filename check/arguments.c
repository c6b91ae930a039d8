/* Lists the pointer arguments of each kind of operation, and puts them to the rules. */
#include "check/arguments.h"

#include "core/heap/partition.h"
#include "core/job/job.h"

#include <string.h>

enum { MOST_ARGUMENTS = 4 };

struct arguments {
    struct argument list[MOST_ARGUMENTS];
    int count;
};

static ALWAYS_INLINE void add(struct arguments *arguments, const char *role, enum argument_use use,
                              struct region region)
{
    if (region.blocks && region.start)
        arguments->list[arguments->count++] = (struct argument){role, use, region, region.start};
}

static ALWAYS_INLINE char *as_given(const char *remote, int pe)
{
    const struct pe *peer = &job.pes[pe];
    size_t offset = (uintptr_t)remote - (uintptr_t)peer->heap;
    return offset < atomic_load_explicit(&partitions.reach, memory_order_relaxed)
               ? this_pe->heap + offset
               : this_pe->image + (remote - peer->image);
}

static ALWAYS_INLINE void add_remote(struct arguments *arguments, const char *role,
                                     struct region region, int pe)
{
    if (region.blocks && region.start)
        arguments->list[arguments->count++] =
            (struct argument){role, USE_SYMMETRIC, region, as_given(region.start, pe)};
}

static void list_transfer(struct arguments *arguments, const struct op *op)
{
    bool is_put = op->kind == OP_PUT;
    add_remote(arguments, is_put ? "destination" : "source", op->transfer.remote, op->peer);
    add(arguments, is_put ? "source" : "destination", USE_LOCAL, op->transfer.local);
    add_remote(arguments, "signal", region_of(op->transfer.signal.target, sizeof(uint64_t), 1),
               op->peer);
}

static void list_atomic(struct arguments *arguments, const struct op *op)
{
    const char *role = op->amo.atomic.action == ATOMIC_FETCH ? "source" : "destination";
    add_remote(arguments, op->amo.is_signal ? "signal" : role,
               region_of(op->amo.atomic.target, op->bytes, 1), op->peer);
    add(arguments, "fetch buffer", USE_LOCAL, region_of(op->amo.result, op->bytes, 1));
}

static void list_watch(struct arguments *arguments, const struct op *op)
{
    struct region variables = op->watch.variables;
    size_t count = variables.block_size / variables.element_size;
    add(arguments, "variable", USE_SYMMETRIC, variables);
    add(arguments, "status array", USE_LOCAL, region_of(op->watch.excluded, sizeof(int), count));
    add(arguments, "array of indices", USE_LOCAL,
        region_of(op->watch.indices, sizeof(size_t), count));
}

static void list_collective(struct arguments *arguments, const struct op *op)
{
    add(arguments, "destination", USE_SYMMETRIC, op->collective.result);
    /* The standard exempts only reductions, but the tests of Sandia OpenSHMEM broadcast in place.
     */
    bool may_be_in_place =
        op->collective.may_be_in_place || op->collective.flow == FLOW_ROOT_TO_ALL;
    if (!may_be_in_place || !op->collective.result.blocks ||
        op->collective.source.start != op->collective.result.start)
        add(arguments, "source", USE_SYMMETRIC, op->collective.source);
    add(arguments, "pSync", USE_WORK_ARRAY, op->collective.sync);
    add(arguments, "pWrk", USE_WORK_ARRAY, op->collective.work);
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

static COLD void judge_alignment(struct call call, const struct argument *argument)
{
    /* A complex number is aligned like each of its halves. */
    size_t alignment = argument->region.element_size / (strstr(call.routine, "_complex") ? 2 : 1);
    if ((uintptr_t)argument->given % alignment == 0)
        return;
    struct finding *finding =
        argument_finding(FINDING_BAD_ARGUMENT, call, argument, "is misaligned");
    finding_detail(finding, "the routine needs an address that is a multiple of %zu", alignment);
    finding_help(finding, "give the object the routine's own type, not packed or cut from a char "
                          "array; shmem_putmem and shmem_getmem take any address");
    finding_stop(finding);
}

static NOINLINE void judge_arguments(const struct op *op)
{
    struct arguments arguments;
    arguments.count = 0;
    if (op->kind == OP_PUT || op->kind == OP_GET)
        list_transfer(&arguments, op);
    else if (op->kind == OP_ATOMIC)
        list_atomic(&arguments, op);
    else if (op->kind == OP_WATCH)
        list_watch(&arguments, op);
    else if (op->kind == OP_COLLECTIVE)
        list_collective(&arguments, op);
    else if (op->kind == OP_LOCK || op->kind == OP_UNLOCK)
        add_remote(&arguments, "lock", region_of(op->lock.word, sizeof(long), 1), 0);

    /* Bounds first, because an overrun often ends in another argument. */
    for (int index = 0; index < arguments.count; index++) {
        const struct argument *argument = &arguments.list[index];
        require_within_object(op->call, argument);
        if (argument->use != USE_LOCAL &&
            (uintptr_t)argument->given & (argument->region.element_size - 1))
            judge_alignment(op->call, argument);
    }
    for (int later = 1; later < arguments.count; later++)
        for (int earlier = 0; earlier < later; earlier++)
            require_apart(op->call, &arguments.list[earlier], &arguments.list[later]);
}

/* Programs make atomics by the million, so the usual one is passed without making a list. */
void require_valid_arguments(const struct op *op)
{
    if (op->kind != OP_ATOMIC || op->amo.result ||
        (uintptr_t)op->amo.atomic.target & (op->bytes - 1) ||
        !is_in_known_object(as_given(op->amo.atomic.target, op->peer), op->bytes))
        judge_arguments(op);
}
