#include "mpi/files/view.h"

#include <sys/param.h>

struct layout_survey {
    MPI_Offset last_start, end;
    size_t runs;
    bool decreases, overlaps;
};

static void survey_region(struct region region, void *context)
{
    struct layout_survey *survey = context;
    MPI_Offset start = offset_of_region(region), size = (MPI_Offset)region.block_size;
    bool is_strided = region.blocks > 1;
    survey->decreases |= start < survey->last_start || (is_strided && region.stride < 0);
    survey->overlaps |= start < survey->end || (is_strided && region.stride < size);
    survey->runs += region.blocks - (survey->runs && start == survey->end);
    survey->last_start = start + (MPI_Offset)(region.blocks - 1) * region.stride;
    survey->end = MAX(survey->end, survey->last_start + size);
}

static struct layout_survey survey_layout(struct entry *entry, const struct datatype *layout,
                                          const char *role, bool may_overlap)
{
    struct layout_survey survey = {0};
    if (layout->true_bounds.lower < 0 || layout->bounds.extent < 0) {
        reject(entry, MPI_ERR_IO, "the %s has a negative displacement or extent", role);
        return survey;
    }
    data_walk(&(struct data){NULL, 1, (struct datatype *)layout}, survey_region, &survey);
    if (survey.decreases)
        reject(entry, MPI_ERR_IO, "the displacements in the %s decrease", role);
    if (survey.overlaps && !may_overlap)
        reject(entry, MPI_ERR_IO, "the %s has a byte twice, and the file is open for writing",
               role);
    return survey;
}

void view_measure(struct entry *entry, struct file_view *view, const struct datatype *etype_layout,
                  bool may_overlap)
{
    survey_layout(entry, etype_layout, "etype", may_overlap);
    struct layout_survey survey = survey_layout(entry, view->layout, "filetype", may_overlap);
    view->etype_size = etype_layout->size;
    view->runs = survey.runs;
    view->reads_overlap = survey.overlaps;
    if (view->layout->size && (!view->etype_size || view->layout->size % view->etype_size))
        reject(entry, MPI_ERR_TYPE, "a filetype of %zu bytes is not made of etypes of %zu",
               view->layout->size, view->etype_size);
}

void view_for_types(const struct file_view *view, void (*apply)(void *object))
{
    apply(view->etype);
    apply(view->filetype);
    apply(view->layout);
}

bool view_reaches(const struct file_view *view, size_t position)
{
    const struct datatype *layout = view->layout;
    MPI_Offset end;
    return position <= INT64_MAX &&
           (!layout->size ||
            (!__builtin_mul_overflow(position / layout->size, layout->bounds.extent, &end) &&
             !__builtin_add_overflow(end, view->displacement, &end) &&
             !__builtin_add_overflow(end, layout->true_bounds.lower + layout->true_bounds.extent,
                                     &end)));
}

void range_walk(struct file_range range, region_visitor *visit, void *context)
{
    struct data tiles = {displaced(NULL, range.view->displacement), .type = range.view->layout};
    if (range.size)
        data_walk_part(&tiles, range.first, range.size, visit, context);
}

static void note_offset(struct region region, void *offset)
{
    *(MPI_Offset *)offset = offset_of_region(region);
}

MPI_Offset view_byte_offset(const struct file_view *view, size_t position)
{
    MPI_Offset offset = view->displacement;
    range_walk((struct file_range){view, position, view->layout->size != 0}, note_offset, &offset);
    return offset;
}

size_t view_end_in(const struct file_view *view, MPI_Offset file_size)
{
    const struct datatype *layout = view->layout;
    MPI_Aint extent = layout->bounds.extent;
    if (file_size <= view->displacement)
        return 0;
    size_t tiles = extent ? (size_t)((file_size - view->displacement) / extent) + 1 : 1;
    return range_size_before((struct file_range){view, 0, tiles * layout->size}, file_size);
}

bool range_ascends(struct file_range range)
{
    const struct datatype *layout = range.view->layout;
    if (!range.size)
        return true;
    bool is_in_one_tile = range.first % layout->size + range.size <= layout->size;
    return !range.view->reads_overlap &&
           (is_in_one_tile || layout->bounds.extent >= layout->true_bounds.extent);
}

size_t range_runs(struct file_range range)
{
    const struct datatype *layout = range.view->layout;
    if (!range.size || is_contiguous(layout, SIZE_MAX))
        return range.size != 0;
    return (range.size - 1) / (layout->size / range.view->runs) + 1;
}

size_t range_size_before(struct file_range range, MPI_Offset offset)
{
    size_t low = 0, high = range.size;
    if (high && view_byte_offset(range.view, range.first + high - 1) < offset)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (view_byte_offset(range.view, range.first + middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
