#include "mpi/datatypes/buffer_rules.h"

#include "core/findings/memory_object.h"
#include "core/findings/suppressed.h"
#include "core/heap/private_blocks.h"
#include "core/memory.h"
#include "mpi/datatypes/c_types.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DEEPEST_TYPE = 32, MOST_RUNS_SORTED = 1 << 20 };

/* Whether displacements in bytes went into it. Those may be distances between variables. */
static bool may_span_objects(const struct datatype *type)
{
    const struct recipe *recipe = &type->recipe;
    if (recipe->is_in_bytes && recipe->combiner != MPI_COMBINER_RESIZED)
        return true;
    return recipe->type_count && may_span_objects(recipe->types[0]);
}

static bool holds(const struct memory_object *object, const struct data *data)
{
    struct bounds bounds = data_bounds(data);
    return memory_object_holds(object, displaced(data->buffer, bounds.lower),
                               (size_t)bounds.extent);
}

static void note_if_in_block(struct region region, void *context)
{
    bool *are_in_blocks = context;
    for (size_t index = 0; *are_in_blocks && index < region.blocks; index++) {
        const char *start = region.start + (ptrdiff_t)index * region.stride;
        struct private_block block;
        *are_in_blocks = private_block_find(start, &block) &&
                         region.block_size <= (size_t)(block.start + block.size - start);
    }
}

/* Programs reach rows from malloc by the differences of their pointers, as indices or an extent. */
static bool indexes_separate_blocks(const struct data *data)
{
    int combiner = data->type->recipe.combiner;
    bool are_in_blocks = combiner == MPI_COMBINER_INDEXED ||
                         combiner == MPI_COMBINER_INDEXED_BLOCK ||
                         (combiner == MPI_COMBINER_RESIZED && is_contiguous(data->type, 1));
    struct buffer buffer = data_buffer(data);
    if (are_in_blocks)
        buffer_walk(&buffer, note_if_in_block, &are_in_blocks);
    return are_in_blocks;
}

struct fit {
    const char *end; /* of the object */
    size_t bytes;
    bool has_left;
};

static void count_fitting(struct region region, void *context)
{
    struct fit *fit = context;
    for (size_t index = 0; !fit->has_left && index < region.blocks; index++) {
        const char *start = region.start + (ptrdiff_t)index * region.stride;
        size_t room = start < fit->end ? (size_t)(fit->end - start) : 0;
        fit->bytes += MIN(room, region.block_size);
        fit->has_left = room < region.block_size;
    }
}

static size_t bytes_overhanging(const struct data *data, const struct memory_object *object)
{
    struct fit fit = {.end = object->start + object->size};
    struct buffer buffer = data_buffer(data);
    buffer_walk(&buffer, count_fitting, &fit);
    return data_size(data) - fit.bytes;
}

/* With an overhang to fill in, the verdict waits for the message if only the count is to blame. */
static void report_overrun(struct call call, const char *role, const struct data *data, bool writes,
                           const struct memory_object *object, struct overhang *overhang)
{
    struct bounds bounds = data_bounds(data);
    const struct datatype *type = data->type;
    struct buffer_use use = {call, role, displaced(data->buffer, bounds.lower),
                             (size_t)bounds.extent, writes};
    bool waits = overhang && object->kind != MEMORY_FREED_BLOCK && !c_type_differs(data, object) &&
                 !site_is_suppressed(FINDING_OUT_OF_BOUNDS, call.return_address);
    if (waits)
        overhang->bytes = bytes_overhanging(data, object);
    if (waits && finding_is_repeat(FINDING_OUT_OF_BOUNDS, call))
        return;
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
    if (waits)
        overhang->finding = finding;
    else
        overrun_raise(finding, &use);
}

void settle_overhang(struct overhang *overhang, struct call call, const struct data *data,
                     size_t message_size)
{
    struct finding *finding = overhang->finding;
    size_t room = data_size(data) - overhang->bytes;
    overhang->finding = NULL;
    if (message_size > room) {
        if (!finding) {
            finding = finding_new(FINDING_OUT_OF_BOUNDS,
                                  "the receive buffer of %s runs past the end of its memory",
                                  call.routine);
            finding_site(finding, this_pe->number, call);
            finding_help(finding, "make the buffer larger");
        }
        finding_detail(finding, "the message has %zu bytes, of which %zu fit", message_size, room);
        finding_stop(finding);
    }
    if (finding) {
        finding_detail(finding, "this message of %zu bytes fits, but a longer one would not",
                       message_size);
        finding_warn(finding);
    }
}

static void judge_placement(struct call call, const char *role, const struct data *data,
                            bool writes, struct overhang *overhang)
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
        if (!indexes_separate_blocks(data))
            report_overrun(call, role, data, writes, &object, overhang);
        return;
    }
    for (const struct type_block *block = type->blocks; block < type->blocks + type->block_count;
         block++)
        judge_placement(
            call, role,
            &(struct data){displaced(data->buffer, block->displacement), block->count, block->type},
            writes, NULL);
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
        judge_placement(call, role, data, writes, NULL);
    if (writes)
        judge_overlap(call, role, data);
}

struct overhang judge_receive(struct call call, const struct data *data)
{
    static const char role[] = "receive buffer";
    struct overhang overhang = {0};
    if (data->type->depth <= DEEPEST_TYPE)
        judge_placement(call, role, data, true, &overhang);
    judge_overlap(call, role, data);
    return overhang;
}
