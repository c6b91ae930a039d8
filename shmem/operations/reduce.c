/* The arguments of reductions and scans. The work is in core/collectives/reduction.c. */
#include "core/collectives/reduction.h"
#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "shmem/operations/data_movement.h"
#include "shmem/operations/direct.h"

#include <string.h>
#include <sys/param.h>

static bool overlap_in_part(const void *dest, const void *source, size_t bytes)
{
    uintptr_t distance = (uintptr_t)dest - (uintptr_t)source;
    return distance && (distance < bytes || -distance < bytes);
}

/* The fast path: false, with nothing done, when anything is wrong or observed. */
static ALWAYS_INLINE bool reduce_directly(const struct members *members, struct terms terms,
                                          void *dest, const void *source)
{
    size_t bytes;
    if (!is_direct() || __builtin_mul_overflow(terms.count, scalar_size(terms.scalar), &bytes) ||
        !translate_quickly(dest, bytes, this_pe) || !translate_quickly(source, bytes, this_pe) ||
        overlap_in_part(dest, source, bytes))
        return false;
    struct reduction_part own = {part_of(members, &reduction_collective), source, dest};
    own.part.terms = terms;
    reduction_run_for_all(&own);
    return true;
}

static void run_reduction(struct part *part, struct effect *effect)
{
    (void)effect;
    reduction_run_for_all((struct reduction_part *)part);
}

static void run_exclusive_scan(struct part *part, struct effect *effect)
{
    collective_run(part);
    if (part->rank == 0 && effect->result.blocks)
        memset(effect->result.start, 0, effect->result.block_size);
}

static void list_source(const void *context, struct blame *blame)
{
    const struct reduction_part *own = context;
    const struct part *part = &own->part;
    blame_consider(blame,
                   (struct passed_buffer){part_pe(part), part->call, "source", own->source,
                                          part->terms.count * scalar_size(part->terms.scalar)});
}

static NOINLINE void reduce_slowly(const struct members *members, struct terms terms, void *dest,
                                   const void *source, enum reduction_kind kind, struct region work)
{
    static const struct {
        const struct collective *collective;
        enum flow flow;
        void (*run)(struct part *, struct effect *);
    } kinds[] = {
        [REDUCE] = {&reduction_collective, FLOW_ALL_TO_ALL, run_reduction},
        [SCAN_INCLUSIVE] = {&inclusive_scan_collective, FLOW_LOWER_TO_HIGHER, NULL},
        [SCAN_EXCLUSIVE] = {&exclusive_scan_collective, FLOW_LOWER_TO_HIGHER, run_exclusive_scan},
    };
    struct call call = members->call;
    size_t size = scalar_size(terms.scalar), bytes = valid_size(call, terms.count, size);
    struct effect effect = {.flow = bytes ? kinds[kind].flow : FLOW_NONE,
                            .pattern = kind == REDUCE ? PATTERN_ALLREDUCE : PATTERN_SCAN,
                            .source = region_of(source, size, terms.count),
                            .result = region_of(dest, size, terms.count),
                            .work = work,
                            .may_be_in_place = true,
                            .run = kinds[kind].run};
    require_destination(call, effect.result);
    expect_symmetric(call, "source", effect.source);
    if (overlap_in_part(dest, source, bytes))
        fail(call, FINDING_BAD_ARGUMENT, "pass the same address for both, or arrays that are apart",
             "the destination and the source of %s overlap in part", call.routine);

    struct reduction_part own = {part_of(members, kinds[kind].collective), source, dest};
    own.part.terms = terms;
    own.part.list_buffers = list_source;
    join(members, &own.part, &effect);
    require_same_buffers(members, bytes ? dest : NULL, bytes ? source : NULL, work.start);
}

int reduce(const struct members *members, enum scalar scalar, enum combiner combiner, void *dest,
           const void *source, size_t elements, enum reduction_kind kind)
{
    struct terms terms = {0, scalar, combiner, elements};
    if (kind != REDUCE || !reduce_directly(members, terms, dest, source))
        reduce_slowly(members, terms, dest, source, kind, (struct region){0});
    return 0;
}

void reduce_on_active_set(const struct members *members, enum scalar scalar, enum combiner combiner,
                          void *dest, const void *source, int elements, void *work)
{
    struct terms terms = {0, scalar, combiner, (size_t)elements};
    if (elements >= 0 && translate_quickly(work, LARGEST_ELEMENT, this_pe) &&
        reduce_directly(members, terms, dest, source))
        return;

    struct call call = members->call;
    if (elements < 0)
        fail(call, FINDING_BAD_ARGUMENT, "pass the number of elements in the source array",
             "the count of %s is %d", call.routine, elements);
    /* Nothing is written to it, here or in many other libraries. */
    size_t size = scalar_size(scalar);
    if (elements && !translate_or_null(work, size, 0, ACCESS_WRITE))
        finding_tolerate(untranslatable(call, "pWrk", work, size, ACCESS_WRITE));
    size_t work_elements = MAX(terms.count / 2 + 1, SHMEM_REDUCE_MIN_WRKDATA_SIZE);
    reduce_slowly(members, terms, dest, source, REDUCE,
                  elements ? region_of(work, size, work_elements) : (struct region){0});
}
