/* A view is the part of a file that a rank sees: a filetype, repeated from a displacement on. A
 * position counts the bytes that are in view, and a byte offset all the bytes of the file. */
#pragma once

#include "mpi/datatypes/data.h"

struct file_view {
    MPI_Offset displacement;
    struct datatype *etype, *filetype; /* as the program gave them */
    const struct representation *representation;
    /* The rest is as in the file, where a representation may change the sizes. */
    struct datatype *layout; /* of the filetype */
    size_t etype_size;
    size_t runs;        /* of adjacent bytes, in one filetype */
    bool reads_overlap; /* it has a byte twice, which only a read-only file allows */
};

/* So many bytes in view, from a position on. */
struct file_range {
    const struct file_view *view;
    size_t first, size;
};

/* Works out what follows from the layout. Its displacements and the etype's must be in order. */
void view_measure(struct entry *entry, struct file_view *view, const struct datatype *etype_layout,
                  bool may_overlap);

/* Applies object_retain or object_release to each datatype. */
void view_for_types(const struct file_view *view, void (*apply)(void *object));

/* Whether the bytes before this position have offsets that an MPI_Offset holds. */
bool view_reaches(const struct file_view *view, size_t position);

MPI_Offset view_byte_offset(const struct file_view *view, size_t position);

/* The first position that is not within a file of this size. */
size_t view_end_in(const struct file_view *view, MPI_Offset file_size);

/* Visits regions whose addresses are byte offsets. */
void range_walk(struct file_range range, region_visitor *visit, void *context);

/* Whether each of its bytes lies after the one before. */
bool range_ascends(struct file_range range);

/* About how many runs of adjacent bytes it has. */
size_t range_runs(struct file_range range);

/* How many bytes of an ascending range lie before the offset. */
size_t range_size_before(struct file_range range, MPI_Offset offset);

static inline MPI_Offset offset_of_region(struct region region)
{
    return (MPI_Offset)(uintptr_t)region.start;
}
