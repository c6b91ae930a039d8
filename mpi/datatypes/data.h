/* Data: a buffer, a count and a datatype. Any range of its packed form can be copied on its own, so
 * two threads can share a copy. */
#pragma once

#include "core/findings/blame.h"
#include "core/kernels/copy.h"
#include "mpi/datatypes/cursor.h"
#include "mpi/rules.h"

struct data {
    char *buffer;
    size_t count;
    struct datatype *type;
};

static inline size_t data_size(const struct data *data)
{
    return data->count * data->type->size;
}

static inline char *data_start(const struct data *data)
{
    return displaced(data->buffer, data->type->true_bounds.lower);
}

static inline struct data packed_data(const void *bytes, size_t size)
{
    return (struct data){(char *)bytes, size, predefined_datatype(MPI_PACKED)};
}

/* So many elements, from this one on. */
static inline struct data data_slice(const struct data *data, MPI_Aint first, size_t count)
{
    return (struct data){displaced(data->buffer, first * data->type->bounds.extent), count,
                         data->type};
}

/* Returns the count, or 0 on an error. */
size_t check_unusual_data(struct entry *entry, const void *buffer, MPI_Count count,
                          const struct datatype *type);

/* Checks a routine's three arguments. On an error the data is empty. */
static ALWAYS_INLINE struct data data_of(struct entry *entry, const void *buffer, MPI_Count count,
                                         MPI_Datatype datatype)
{
    if (LIKELY(is_predefined_datatype(datatype) && (size_t)count <= INT_MAX &&
               (uintptr_t)buffer > (uintptr_t)MPI_IN_PLACE))
        return (struct data){(char *)buffer, (size_t)count, predefined_datatype(datatype)};
    bool needs_no_type =
        !count && datatype == MPI_DATATYPE_NULL && !empty_data_must_be_well_formed();
    struct datatype *type = datatype_of(entry, needs_no_type ? MPI_BYTE : datatype);
    return (struct data){(char *)buffer, check_unusual_data(entry, buffer, count, type), type};
}

/* The bytes that the data touches, relative to its buffer. */
struct bounds data_bounds(const struct data *data);

/* For a buffer_lister. */
static inline void blame_data(struct blame *blame, int pe, struct call call, const char *role,
                              const struct data *data)
{
    struct bounds bounds = data_bounds(data);
    blame_consider(blame,
                   (struct passed_buffer){pe, call, role, displaced(data->buffer, bounds.lower),
                                          (size_t)bounds.extent});
}

/* For observers. The result refers to the data, unless that is one run or equally spaced runs. */
struct buffer data_buffer(const struct data *data);
void data_walk(const struct data *data, region_visitor *visit, void *context);
/* A range of the packed form. The count is not looked at. */
void data_walk_part(const struct data *data, size_t first, size_t size, region_visitor *visit,
                    void *context);

void data_copy_scattered(const struct data *to, const struct data *from, size_t first, size_t size);

/* Copies a range of the packed form from one to the same range of the other. */
static ALWAYS_INLINE void data_copy(const struct data *to, const struct data *from, size_t first,
                                    size_t size)
{
    if (is_contiguous(to->type, to->count) && is_contiguous(from->type, from->count))
        copy_bytes(displaced(data_start(to), (MPI_Aint)first),
                   displaced(data_start(from), (MPI_Aint)first), size);
    else
        data_copy_scattered(to, from, first, size);
}

/* Between a range of the data and plain bytes. */
void data_pack(void *bytes, const struct data *from, size_t first, size_t size);
void data_unpack(const struct data *to, const void *bytes, size_t first, size_t size);

/* The same for one range after another, each where the last ended. End with cursor_close. */
void data_open(struct type_cursor *cursor, const struct data *data, size_t first);
void data_pack_next(void *bytes, struct type_cursor *from, size_t size);
void data_unpack_next(struct type_cursor *to, const void *bytes, size_t size);

/* The same from the start of the data, and quicker for a few contiguous bytes. */

static ALWAYS_INLINE void data_copy_to_bytes(void *bytes, const struct data *from, size_t size)
{
    if (is_contiguous(from->type, from->count))
        copy_bytes(bytes, data_start(from), size);
    else
        data_pack(bytes, from, 0, size);
}

static ALWAYS_INLINE void data_copy_from_bytes(const struct data *to, const void *bytes,
                                               size_t size)
{
    if (is_contiguous(to->type, to->count))
        copy_bytes(data_start(to), bytes, size);
    else
        data_unpack(to, bytes, 0, size);
}
