#include "mpi/datatypes/buffer_rules.h"

#include "core/findings/memory_object.h"
#include "core/memory.h"
#include "mpi/datatypes/c_types.h"

#include <stdlib.h>

enum { DEEPEST_TYPE = 32, MOST_RUNS_SORTED = 1 << 20 };

/* Whether displacements in bytes went into it. Those may be distances between variables. */
static bool may_span_objects(const struct datatype *type)
{
    const struct recipe *recipe = &type->recipe;
    if (recipe->address_count && recipe->combiner != MPI_COMBINER_RESIZED)
        return true;
    return recipe->type_count && may_span_objects(recipe->types[0]);
}

static bool holds(const struct memory_object *object, const struct data *data)
{
    struct bounds bounds = data_bounds(data);
    return memory_object_holds(object, displaced(data->buffer, bounds.lower),
                               (size_t)bounds.extent);
}

static void report_overrun(struct call call, const char *role, const struct data *data, bool writes,
                           const struct memory_object *object)
{
    struct bounds bounds = data_bounds(data);
    const struct datatype *type = data->type;
    struct buffer_use use = {call, role, displaced(data->buffer, bounds.lower),
                             (size_t)bounds.extent, writes};
    struct finding *finding = overrun_finding(&use, object);
    if (!finding)
        return;
    bool is_bytes = type == predefined_datatype(MPI_PACKED);
    if (!is_bytes)
        finding_detail(finding, "that is %zu of %s, whose extent is %td", data->count,
                       type->name ? type->name : "a derived datatype", type->bounds.extent);
    if (!finding->help && !explain_c_type(finding, data, object))
        finding_help(finding, "%s",
                     is_bytes ? "make the buffer larger, or the size smaller"
                              : "make the buffer larger, or the count smaller: counts are in "
                                "elements, and those of a gather, scatter or all-to-all are for "
                                "each rank");
    overrun_raise(finding, &use);
}

static void judge_placement(struct call call, const char *role, const struct data *data,
                            bool writes)
{
    if (!data_size(data))
        return;
    const struct datatype *type = data->type;
    const char *start = displaced(data->buffer, data_bounds(data).lower);
    struct memory_object object = memory_object_at(start, call);
    if (!holds(&object, data))
        object = memory_object_afresh(start, call);
    if (holds(&object, data)) {
        judge_c_type(call, role, data, &object);
        return;
    }
    struct data first = data_slice(data, 0, 1);
    if (!may_span_objects(type) || (data->buffer && holds(&object, &first))) {
        report_overrun(call, role, data, writes, &object);
        return;
    }
    for (const struct type_block *block = type->blocks; block < type->blocks + type->block_count;
         block++)
        judge_placement(
            call, role,
            &(struct data){displaced(data->buffer, block->displacement), block->count, block->type},
            writes);
}

struct run {
    uintptr_t start, end;
};

struct runs {
    struct run *all; /* NULL while they are only counted */
    size_t count;
    uintptr_t end;
    bool is_out_of_order;
};

static void note_runs(struct region region, void *context)
{
    struct runs *runs = context;
    uintptr_t start = (uintptr_t)region.start;
    runs->is_out_of_order |=
        start < runs->end || (region.blocks > 1 && region.stride < (ptrdiff_t)region.block_size);
    runs->end = start + (region.blocks - 1) * (size_t)region.stride + region.block_size;
    for (size_t block = 0; runs->all && block < region.blocks; block++) {
        runs->all[runs->count + block] = (struct run){start, start + region.block_size};
        start += (size_t)region.stride;
    }
    runs->count += region.blocks;
}

static int by_start(const void *left, const void *right)
{
    const struct run *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

/* The lowest, or NULL. */
static const char *byte_covered_twice(const struct buffer *buffer)
{
    struct runs runs = {0};
    buffer_walk(buffer, note_runs, &runs);
    if (!runs.is_out_of_order || runs.count > MOST_RUNS_SORTED)
        return NULL;
    runs = (struct runs){.all = allocate(runs.count, sizeof *runs.all)};
    buffer_walk(buffer, note_runs, &runs);
    qsort(runs.all, runs.count, sizeof *runs.all, by_start);
    uintptr_t twice = 0;
    for (size_t index = 1; index < runs.count && !twice; index++)
        if (runs.all[index].start < runs.all[index - 1].end)
            twice = runs.all[index].start;
    free(runs.all);
    return (const char *)twice;
}

/* NULL if there is no overlap. */
static struct finding *overlap_finding(struct call call, const char *role,
                                       const struct buffer *buffer, const char *parts,
                                       const char *help)
{
    const char *twice = byte_covered_twice(buffer);
    if (!twice)
        return NULL;
    struct finding *finding =
        finding_new(FINDING_MPI_ERROR, "%s overlap in the %s of %s", parts, role, call.routine);
    finding_site(finding, this_pe->number, call);
    finding_detail(finding, "this byte would be written twice:");
    finding_address(finding, twice);
    finding_help(finding, "%s", help);
    return finding;
}

void judge_overlap(struct call call, const char *role, const struct data *data)
{
    struct datatype *type = data->type;
    if (is_contiguous(type, data->count) || type->name || data->count <= type->count_judged)
        return;
    type->count_judged = (uint32_t)data->count;
    struct buffer buffer = data_buffer(data);
    struct finding *finding = overlap_finding(
        call, role, &buffer, "the datatype's entries",
        "only a datatype that is read may cover a byte twice: check its displacements, "
        "block lengths, stride and extent");
    if (finding)
        finding_report(finding);
}

/* The standard forbids this too, but MPICH's own tests do it where they ignore the result. */
void judge_overlap_of_blocks(struct call call, const char *role, const struct buffer *buffer)
{
    struct finding *finding = overlap_finding(
        call, role, buffer, "the ranks' blocks",
        "give each rank a place of its own: a displacement is usually the sum of the "
        "counts before it");
    if (finding)
        finding_warn(finding);
}

void judge_data(struct call call, const char *role, const struct data *data, bool writes)
{
    if (data->type->depth <= DEEPEST_TYPE)
        judge_placement(call, role, data, writes);
    if (writes)
        judge_overlap(call, role, data);
}
