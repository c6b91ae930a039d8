/* The three ways in which a collective's buffer is divided: the plain, v and w forms. */
#include "core/memory.h"
#include "mpi/collectives/collective.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/rules.h"

#include <sys/param.h>

struct block_layout uneven_layout(struct entry *entry, const void *buffer, struct numbers counts,
                                  struct numbers displacements, MPI_Datatype datatype, int blocks)
{
    struct block_layout layout = {data_of(entry, buffer, 0, datatype), blocks, .counts = counts,
                                  .displacements = displacements};
    require_array(entry, counts.values, blocks, "counts");
    require_array(entry, displacements.values, blocks, "displacements");
    for (int index = 0; index < blocks && !entry->error; index++) {
        MPI_Count count = number_at(counts, index);
        if ((size_t)count > INT_MAX || !buffer || buffer == MPI_IN_PLACE)
            data_of(entry, buffer ? buffer : layout_block(&layout, index).buffer, count, datatype);
        layout.size += (size_t)count * layout.data.type->size;
    }
    return layout;
}

struct block_layout mixed_layout(struct entry *entry, const void *buffer, struct numbers counts,
                                 struct numbers displacements, const MPI_Datatype *datatypes,
                                 int blocks)
{
    struct block_layout layout = {packed_data(buffer, 0),
                                  blocks,
                                  0,
                                  counts,
                                  displacements,
                                  .types = allocate((size_t)blocks, sizeof *layout.types)};
    require_array(entry, counts.values, blocks, "counts");
    require_array(entry, displacements.values, blocks, "displacements");
    require_array(entry, datatypes, blocks, "datatypes");
    for (int index = 0; index < blocks && !entry->error; index++) {
        MPI_Count count = number_at(counts, index);
        if (empty_data_must_be_well_formed() && !count && datatypes[index] == MPI_DATATYPE_NULL)
            report_bad_argument(entry, "a block's datatype is MPI_DATATYPE_NULL",
                                "pass a valid one, such as MPI_BYTE, even where the count is 0");
        struct data block = data_of(entry, layout_block(&layout, index).buffer, count,
                                    count ? datatypes[index] : MPI_BYTE);
        layout.types[index] = block.type;
        layout.size += data_size(&block);
    }
    return layout;
}

struct data layout_block(const struct block_layout *layout, int index)
{
    const struct data *data = &layout->data;
    if (!is_uneven(layout))
        return data_slice(data, index * (MPI_Aint)data->count, data->count);
    size_t count = (size_t)number_at(layout->counts, index);
    MPI_Aint displacement = number_at(layout->displacements, index);
    if (!layout->types)
        return data_slice(data, displacement, count);
    return (struct data){displaced(data->buffer, displacement), count, layout->types[index]};
}

static void walk_blocks(const void *map, region_visitor *visit, void *context)
{
    const struct block_layout *layout = map;
    for (int index = 0; index < layout->blocks; index++) {
        struct data block = layout_block(layout, index);
        if (!layout->neighbors || layout->neighbors[index] != MPI_PROC_NULL)
            data_walk(&block, visit, context);
    }
}

static struct region span_of_blocks(const struct block_layout *layout)
{
    uintptr_t lowest = UINTPTR_MAX, end = 0;
    for (int index = 0; index < layout->blocks; index++) {
        struct data block = layout_block(layout, index);
        struct bounds bounds = data_bounds(&block);
        uintptr_t start = (uintptr_t)displaced(block.buffer, bounds.lower);
        lowest = bounds.extent ? MIN(lowest, start) : lowest;
        end = bounds.extent ? MAX(end, start + (size_t)bounds.extent) : end;
    }
    return region_of((char *)lowest, 1, end - lowest);
}

struct buffer layout_buffer(const struct block_layout *layout)
{
    if (!layout->size)
        return buffer_of((struct region){0});
    if (is_uneven(layout) || layout->neighbors)
        return (struct buffer){span_of_blocks(layout), walk_blocks, layout};
    struct data all = data_slice(&layout->data, 0, layout->data.count * (size_t)layout->blocks);
    struct buffer buffer = data_buffer(&all);
    return buffer.map ? (struct buffer){buffer.region, walk_blocks, layout} : buffer;
}

/* Displacements may lead from one object to another, so only blocks that follow one another are
 * taken to be in the same. */
static void judge_uneven_blocks(struct call call, const char *role,
                                const struct block_layout *layout, bool writes)
{
    struct data run = data_slice(&layout->data, 0, 0);
    for (int index = 0; index < layout->blocks; index++) {
        struct data block = layout_block(layout, index);
        if (layout->neighbors && layout->neighbors[index] == MPI_PROC_NULL)
            continue;
        if (!layout->types && block.buffer == data_slice(&run, (MPI_Aint)run.count, 0).buffer) {
            run.count += block.count;
        } else if (block.count) {
            judge_data(call, role, &run, writes);
            run = block;
        }
    }
    judge_data(call, role, &run, writes);
}

static void judge_layout(struct call call, const char *role, const struct block_layout *layout,
                         bool writes)
{
    if (!layout->size)
        return;
    if (!is_uneven(layout) && !layout->neighbors) {
        struct data all = data_slice(&layout->data, 0, layout->data.count * (size_t)layout->blocks);
        judge_data(call, role, &all, writes);
        return;
    }
    judge_uneven_blocks(call, role, layout, writes);
    if (writes)
        judge_overlap_of_blocks(call, role, &(struct buffer){.walk_map = walk_blocks, layout});
}

void judge_layouts(const struct mpi_part *part)
{
    judge_layout(part->part.call, "receive buffer", &part->receive, true);
    judge_layout(part->part.call, "send buffer", &part->send, false);
}

void layout_for_types(const struct block_layout *layout, void (*apply)(void *object))
{
    apply(layout->data.type);
    for (int index = 0; layout->types && index < layout->blocks; index++)
        apply(layout->types[index]);
}

static void list_blocks(const struct part *part, const struct block_layout *layout,
                        const char *role, struct blame *blame)
{
    for (int index = 0; layout->size && index < layout->blocks; index++) {
        struct data block = layout_block(layout, index);
        blame_data(blame, part_pe(part), part->call, role, &block);
    }
}

/* In place, the two are the same, and the first to be listed is blamed. */
void list_part_buffers(const void *context, struct blame *blame)
{
    const struct mpi_part *part = context;
    list_blocks(&part->part, &part->receive, "receive buffer", blame);
    list_blocks(&part->part, &part->send, "send buffer", blame);
}
