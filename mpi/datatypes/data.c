/* A walk visits a range of a type's packed form as strided runs of memory, as few as it can find,
 * so that a vector becomes one call of the strided copy kernel. */
#include "mpi/datatypes/data.h"

#include <sys/param.h>

enum { BOUNCE_BYTES = 8192 };

struct walk {
    void (*visit)(struct walk *walk, struct region region);
    char *packed; /* the next byte to fill or to take */
};

static void visit_runs(struct walk *walk, char *start, size_t size, size_t count, MPI_Aint stride)
{
    if (size && count)
        walk->visit(walk, (struct region){start, size, count, stride, 1});
}

static void walk_runs(struct walk *walk, char *start, size_t run, MPI_Aint stride, size_t first,
                      size_t size)
{
    if (stride == (MPI_Aint)run || first + size <= run) {
        visit_runs(walk, displaced(start, (MPI_Aint)first), size, 1, 0);
        return;
    }
    start = displaced(start, (MPI_Aint)(first / run) * stride);
    if (first % run) {
        size_t head = MIN(size, run - first % run);
        visit_runs(walk, displaced(start, (MPI_Aint)(first % run)), head, 1, 0);
        start = displaced(start, stride);
        size -= head;
    }
    visit_runs(walk, start, run, size / run, stride);
    visit_runs(walk, displaced(start, (MPI_Aint)(size / run) * stride), size % run, 1, 0);
}

/* So many bytes of the cursor's leaf, from its offset on. */
static void walk_leaf(struct walk *walk, const struct type_cursor *cursor, size_t size)
{
    const struct datatype *type = cursor->type;
    char *start = displaced(cursor->base, type->true_bounds.lower);
    size_t first = cursor->offset;
    if (type->is_dense) {
        walk_runs(walk, start, type->size, type->bounds.extent, first, size);
        return;
    }
    const struct type_block *block = type->blocks;
    start = displaced(cursor->base, block->displacement + block->type->true_bounds.lower);
    start = displaced(start, (MPI_Aint)(first / type->size) * type->bounds.extent);
    for (first %= type->size; size; first = 0) {
        size_t part = MIN(size, type->size - first);
        walk_runs(walk, start, block->count * block->type->size, type->stride, first, part);
        size -= part;
        start = displaced(start, type->bounds.extent);
    }
}

static void walk_on(struct walk *walk, struct type_cursor *cursor, size_t size)
{
    while (size) {
        size_t ahead = cursor_bytes_ahead(cursor), part = MIN(size, ahead);
        walk_leaf(walk, cursor, part);
        cursor->offset += part;
        size -= part;
    }
}

static void pack_region(struct walk *walk, struct region from)
{
    if (from.blocks == 1)
        copy_bytes(walk->packed, from.start, from.block_size);
    else
        copy_strided(walk->packed, (ptrdiff_t)from.block_size, from.start, from.stride,
                     from.block_size, from.blocks);
    walk->packed += from.block_size * from.blocks;
}

static void unpack_region(struct walk *walk, struct region to)
{
    if (to.blocks == 1)
        copy_bytes(to.start, walk->packed, to.block_size);
    else
        copy_strided(to.start, to.stride, walk->packed, (ptrdiff_t)to.block_size, to.block_size,
                     to.blocks);
    walk->packed += to.block_size * to.blocks;
}

void data_open(struct type_cursor *cursor, const struct data *data, size_t first)
{
    cursor_open(cursor, LEAF_STRIDED, data->type, data->buffer, first);
}

void data_pack_next(void *bytes, struct type_cursor *from, size_t size)
{
    walk_on(&(struct walk){pack_region, .packed = bytes}, from, size);
}

void data_unpack_next(struct type_cursor *to, const void *bytes, size_t size)
{
    walk_on(&(struct walk){unpack_region, .packed = (char *)bytes}, to, size);
}

void data_pack(void *bytes, const struct data *from, size_t first, size_t size)
{
    struct type_cursor cursor;
    data_open(&cursor, from, first);
    data_pack_next(bytes, &cursor, size);
    cursor_close(&cursor);
}

void data_unpack(const struct data *to, const void *bytes, size_t first, size_t size)
{
    struct type_cursor cursor;
    data_open(&cursor, to, first);
    data_unpack_next(&cursor, bytes, size);
    cursor_close(&cursor);
}

/* With gaps on both sides, pieces pass through a buffer that stays in the first-level cache. */
static void copy_through_cache(const struct data *to, const struct data *from, size_t first,
                               size_t size)
{
    char bounce[BOUNCE_BYTES];
    struct type_cursor source, destination;
    data_open(&source, from, first);
    data_open(&destination, to, first);
    for (size_t done = 0; done < size; done += sizeof bounce) {
        size_t part = MIN(size - done, sizeof bounce);
        data_pack_next(bounce, &source, part);
        data_unpack_next(&destination, bounce, part);
    }
    cursor_close(&source);
    cursor_close(&destination);
}

void data_copy_scattered(const struct data *to, const struct data *from, size_t first, size_t size)
{
    if (is_contiguous(to->type, to->count))
        data_pack(displaced(data_start(to), (MPI_Aint)first), from, first, size);
    else if (is_contiguous(from->type, from->count))
        data_unpack(to, displaced(data_start(from), (MPI_Aint)first), first, size);
    else
        copy_through_cache(to, from, first, size);
}

struct observed_walk {
    struct walk walk;
    region_visitor *visit;
    void *context;
};

static void pass_region_on(struct walk *walk, struct region region)
{
    const struct observed_walk *observed = CONTAINER_OF(walk, struct observed_walk, walk);
    observed->visit(region, observed->context);
}

void data_walk_part(const struct data *data, size_t first, size_t size, region_visitor *visit,
                    void *context)
{
    struct observed_walk observed = {{.visit = pass_region_on}, visit, context};
    struct type_cursor cursor;
    data_open(&cursor, data, first);
    walk_on(&observed.walk, &cursor, size);
    cursor_close(&cursor);
}

void data_walk(const struct data *data, region_visitor *visit, void *context)
{
    data_walk_part(data, 0, data_size(data), visit, context);
}

static void walk_map(const void *data, region_visitor *visit, void *context)
{
    data_walk(data, visit, context);
}

static void note_last_region(struct region region, void *last)
{
    *(struct region *)last = region;
}

/* Where to look for a single region: data of many leaves would take long to walk. */
static bool is_one_leaf(const struct data *data)
{
    struct type_cursor cursor;
    data_open(&cursor, data, 0);
    bool is_one = cursor_bytes_ahead(&cursor) >= data_size(data);
    cursor_close(&cursor);
    return is_one;
}

struct buffer data_buffer(const struct data *data)
{
    const struct datatype *type = data->type;
    size_t size = data_size(data);
    if (!size || is_contiguous(type, data->count))
        return buffer_of(type->name && size ? region_of(data_start(data), type->size, data->count)
                                            : region_of(data_start(data), 1, size));
    struct region last = {0};
    if (is_one_leaf(data))
        data_walk(data, note_last_region, &last);
    if (last.blocks * last.block_size == size)
        return buffer_of(last);
    struct bounds bounds = data_bounds(data);
    return (struct buffer){
        region_of(displaced(data->buffer, bounds.lower), 1, (size_t)bounds.extent), walk_map, data};
}

struct bounds data_bounds(const struct data *data)
{
    if (!data_size(data))
        return (struct bounds){0};
    struct bounds one = data->type->true_bounds;
    MPI_Aint reach = (MPI_Aint)(data->count - 1) * data->type->bounds.extent;
    return reach < 0 ? (struct bounds){one.lower + reach, one.extent - reach}
                     : (struct bounds){one.lower, one.extent + reach};
}

size_t check_unusual_data(struct entry *entry, const void *buffer, MPI_Count count,
                          const struct datatype *type)
{
    MPI_Aint product;
    require_count(entry, count);
    if (!type->is_committed)
        reject(entry, MPI_ERR_TYPE, "the datatype is not committed");
    else if (__builtin_mul_overflow(type->size, count, &product) ||
             __builtin_mul_overflow(type->bounds.extent, count, &product))
        reject(entry, MPI_ERR_COUNT, "%lld of this datatype are larger than the address space",
               (long long)count);
    else if (buffer == MPI_IN_PLACE && count)
        reject(entry, MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer on this rank");
    else if (!displaced(buffer, type->true_bounds.lower) && type->size && count)
        reject(entry, MPI_ERR_BUFFER, "the buffer is a null pointer, and the count is %lld",
               (long long)count);
    return entry->error ? 0 : (size_t)count;
}
