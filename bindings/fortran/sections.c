#include "bindings/fortran/sections.h"

#include "core/memory.h"
#include "mpi/communicators/comm.h"
#include "mpi/files/file.h"
#include "mpi/requests/staging.h"
#include "mpi/sessions.h"
#include "mpi/windows/window.h"

#include <sys/param.h>

struct dimension {
    MPI_Aint length, stride; /* the stride is in bytes */
};

/* A section as runs of bytes. With no dimensions it is contiguous. */
struct shape {
    MPI_Aint run, size;
    int rank;
    struct dimension dimensions[MOST_DIMENSIONS];
};

/* The standard attribute of these arguments is never 0. In gfortran's own descriptor that byte is
 * part of the element's size, and would make it a terabyte. */
static bool is_standard(const union descriptor *section)
{
    return section->standard.attribute;
}

static struct dimension dimension_of(const union descriptor *section, int index)
{
    if (is_standard(section))
        return (struct dimension){section->standard.dimensions[index].length,
                                  section->standard.dimensions[index].stride};
    MPI_Aint unit = MAX(section->own.span, (MPI_Aint)section->own.element_size);
    return (struct dimension){section->own.dimensions[index].upper -
                                  section->own.dimensions[index].lower + 1,
                              section->own.dimensions[index].stride * unit};
}

/* An array that is not allocated, is empty or is of assumed size counts as contiguous. */
static bool has_gaps(const union descriptor *section, struct shape *shape)
{
    if (!section->base)
        return false;
    int rank = is_standard(section) ? section->standard.rank : section->own.rank;
    size_t element_size =
        is_standard(section) ? section->standard.element_size : section->own.element_size;
    shape->run = shape->size = (MPI_Aint)element_size;
    shape->rank = 0;
    for (int index = 0; element_size && index < rank; index++) {
        struct dimension dimension = dimension_of(section, index);
        if (dimension.length <= 0)
            return false;
        shape->size *= dimension.length;
        if (!shape->rank && dimension.stride == shape->run)
            shape->run *= dimension.length;
        else if (dimension.length > 1)
            shape->dimensions[shape->rank++] = dimension;
    }
    return shape->rank > 0;
}

size_t size_of_section(const union descriptor *section)
{
    struct shape shape;
    return has_gaps(section, &shape) ? (size_t)shape.size : 0;
}

/* The first so many items of the part that spans `rank` dimensions. Whole items fill each run. */
static struct datatype *first_items(struct entry *entry, const struct shape *shape, int rank,
                                    struct datatype *item, MPI_Count count)
{
    if (!rank)
        return datatype_of_one_block(entry, (struct type_block){0, (size_t)count, .type = item}, 1,
                                     0);
    MPI_Count in_slice = shape->run / item->bounds.extent;
    for (int index = 0; index < rank - 1; index++)
        in_slice *= shape->dimensions[index].length;
    MPI_Aint stride = shape->dimensions[rank - 1].stride, slices = count / in_slice;
    struct datatype *slice = first_items(entry, shape, rank - 1, item, in_slice);
    struct datatype *whole = datatype_of_one_block(entry, (struct type_block){0, 1, .type = slice},
                                                   (size_t)slices, stride);
    object_release(slice);
    if (count % in_slice == 0)
        return whole;
    struct datatype *rest = first_items(entry, shape, rank - 1, item, count % in_slice);
    struct type_block *blocks = allocate(2, sizeof *blocks);
    blocks[0] = (struct type_block){0, 1, .type = whole};
    blocks[1] = (struct type_block){slices * stride, 1, .type = rest};
    struct datatype *both = datatype_new(entry, blocks, 2, 1, 0);
    object_release(whole);
    object_release(rest);
    return both;
}

/* From a byte of the elements side by side to its place in the section. */
static MPI_Aint place_of(const struct shape *shape, MPI_Aint byte)
{
    MPI_Aint place = byte % shape->run, run = byte / shape->run;
    for (int index = 0; index < shape->rank; index++) {
        place += run % shape->dimensions[index].length * shape->dimensions[index].stride;
        run /= shape->dimensions[index].length;
    }
    return place;
}

/* For data of any layout: a block for each piece that lies in one run. An element that is cut in
 * two, as MPI_COMPLEX is by an array of reals, goes as bytes. */
static struct datatype *piece_by_piece(struct entry *entry, const struct shape *shape,
                                       const struct data *data)
{
    struct type_block *blocks = NULL;
    size_t count = 0, room = 0;
    struct type_cursor cursor;
    cursor_open(&cursor, LEAF_BASIC, data->type, NULL, 0);
    for (size_t left = data_size(data); left;) {
        size_t size = cursor_bytes_ahead(&cursor);
        MPI_Aint byte = (MPI_Aint)displaced(cursor.base, (MPI_Aint)cursor.offset);
        size = MIN(MIN(size, left), (size_t)(shape->run - byte % shape->run));
        bool is_cut = size % cursor.type->size || cursor.offset % cursor.type->size;
        struct datatype *basic = is_cut ? predefined_datatype(MPI_PACKED) : cursor.type->unit;
        if (count == room)
            blocks = reallocate(blocks, room = 2 * room + 1, sizeof *blocks);
        blocks[count++] =
            (struct type_block){place_of(shape, byte), size / basic->size, .type = basic};
        cursor.offset += size;
        left -= size;
    }
    cursor_close(&cursor);
    return datatype_new(entry, blocks, count, 1, 0);
}

static bool fills_runs(const struct datatype *item, const struct shape *shape)
{
    struct bounds used = item->true_bounds;
    return item->bounds.extent > 0 && shape->run % item->bounds.extent == 0 && used.lower >= 0 &&
           used.lower + used.extent <= item->bounds.extent;
}

static void send_errors_to(struct entry *entry, struct error_taker taker)
{
    if (taker.kind == OBJECT_COMM)
        comm_of(entry, taker.handle);
    else if (taker.kind == OBJECT_WINDOW)
        window_of(entry, taker.handle);
    else if (taker.kind == OBJECT_FILE)
        file_of(entry, taker.handle);
    else if (taker.kind == OBJECT_SESSION)
        session_of(entry, taker.handle);
}

static void release_datatype(struct temporary *temporary)
{
    object_take_back(temporary->fortran);
}

void *section_as_buffer(struct binding *binding, const union descriptor *section, MPI_Count *count,
                        MPI_Datatype *datatype, struct error_taker taker)
{
    struct shape shape;
    if (LIKELY(!has_gaps(section, &shape)) || *count <= 0 || binding->error)
        return address_in_c(section->base);
    struct entry *entry = ENTER_AS(binding->call);
    send_errors_to(entry, taker);
    struct data data = data_of(entry, section->base, *count, *datatype);
    struct bounds used = data_bounds(&data);
    if (used.extent && (used.lower < 0 || used.extent > shape.size - used.lower))
        reject(entry, MPI_ERR_BUFFER,
               "the count and datatype cover bytes %td to %td of an array section that has %td",
               used.lower, used.lower + used.extent, shape.size);
    if ((binding->error = entry->error) || !used.extent)
        return section->base;
    struct datatype *type = fills_runs(data.type, &shape)
                                ? first_items(entry, &shape, shape.rank, data.type, *count)
                                : piece_by_piece(entry, &shape, &data);
    type->is_committed = true;
    *count = 1;
    *datatype = object_hand_out(type);
    object_release(type);
    temporary_new(binding, (struct temporary){.finish = release_datatype, .fortran = type}, 0);
    return section->base;
}

void *section_as_data(struct binding *binding, const union descriptor *section, bool is_written)
{
    struct shape shape;
    if (LIKELY(!has_gaps(section, &shape)))
        return address_in_c(section->base);
    struct datatype *type = first_items(ENTER_AS(binding->call), &shape, shape.rank,
                                        predefined_datatype(MPI_PACKED), shape.size);
    return staged_add(&binding->staged, (struct data){section->base, 1, type}, is_written,
                      binding->call);
}

void *section_as_memory(struct binding *binding, const union descriptor *section,
                        struct error_taker taker)
{
    struct shape shape;
    if (has_gaps(section, &shape) && !binding->error) {
        struct entry *entry = ENTER_AS(binding->call);
        send_errors_to(entry, taker);
        binding->error = reject(entry, MPI_ERR_BUFFER, "the array section is not contiguous");
    }
    return address_in_c(section->base);
}
