#include "mpi/files/transfer.h"

#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* A segment and its marks fit in a second-level cache. */
enum { SEGMENT_BYTES = 256 << 10 };
/* Copying so much takes about as long as a system call. */
enum { BYTES_PER_SYSTEM_CALL = 16 << 10 };

/* Returns how many bytes moved: fewer at the end of the file, and with a failure. */
static size_t move_bytes(int descriptor, bool writes, char *bytes, size_t size, MPI_Offset offset,
                         int *failure)
{
    size_t done = 0;
    while (done < size) {
        MPI_Offset at = offset + (MPI_Offset)done;
        ssize_t moved = writes ? pwrite(descriptor, bytes + done, size - done, at)
                               : pread(descriptor, bytes + done, size - done, at);
        if (moved > 0) {
            done += (size_t)moved;
        } else if (moved == 0 || errno != EINTR) {
            *failure = moved ? errno : writes ? ENOSPC : 0;
            break;
        }
    }
    return done;
}

static void list_buffer(const void *context, struct blame *blame)
{
    const struct file_transfer *transfer = context;
    blame_data(blame, transfer->pe, transfer->call, "buffer", &transfer->data);
}

/* The data's own bytes from there on, or NULL if they are not adjacent. */
static char *plain_bytes(const struct data *data, size_t first)
{
    return is_contiguous(data->type, data->count) ? displaced(data_start(data), (MPI_Aint)first)
                                                  : NULL;
}

struct run_by_run {
    struct file_transfer *transfer;
    int descriptor, failure;
    char *bounce;
    MPI_Offset offset; /* of the run that is being gathered */
    size_t size, done;
    bool has_stopped;
};

static void move_run(struct run_by_run *runs)
{
    const struct data *data = &runs->transfer->data;
    bool writes = runs->transfer->writes;
    while (runs->size && !runs->has_stopped) {
        size_t size = runs->bounce ? MIN(runs->size, (size_t)SEGMENT_BYTES) : runs->size;
        if (runs->bounce && writes)
            data_pack(runs->bounce, data, runs->done, size);
        char *bytes = runs->bounce ? runs->bounce : plain_bytes(data, runs->done);
        size_t moved =
            move_bytes(runs->descriptor, writes, bytes, size, runs->offset, &runs->failure);
        if (runs->bounce && !writes)
            data_unpack(data, runs->bounce, runs->done, moved);
        runs->has_stopped = moved < size;
        runs->done += moved;
        runs->offset += (MPI_Offset)moved;
        runs->size -= moved;
    }
}

static void gather_runs(struct region region, void *context)
{
    struct run_by_run *runs = context;
    for (size_t block = 0; block < region.blocks && !runs->has_stopped; block++) {
        MPI_Offset offset = offset_of_region(region) + (MPI_Offset)block * region.stride;
        if (offset != runs->offset + (MPI_Offset)runs->size) {
            move_run(runs);
            runs->offset = offset;
        }
        runs->size += region.block_size;
    }
}

static void transfer_run_by_run(struct file_transfer *transfer, int descriptor)
{
    struct run_by_run runs = {.transfer = transfer, .descriptor = descriptor};
    if (!is_contiguous(transfer->data.type, transfer->data.count))
        runs.bounce = reallocate(NULL, MIN(transfer->range.size, (size_t)SEGMENT_BYTES), 1);
    begin_using_buffers(list_buffer, transfer);
    range_walk(transfer->range, gather_runs, &runs);
    move_run(&runs);
    end_using_buffers();
    free(runs.bounce);
    transfer->missing = transfer->range.size - runs.done;
    transfer->failure = runs.failure;
}

/* What is left of a transfer, and how much of that is in the present segment. */
struct remainder {
    struct file_transfer *transfer;
    struct file_range range;
    MPI_Offset offset; /* of its first byte; INT64_MAX if it has none */
    size_t in_segment;
};

struct file_segment {
    MPI_Offset start;
    size_t size;
    char *bytes, *bounce;
    char *marks; /* for each byte, whether it is to be written */
};

static void skip(struct remainder *rest, size_t size)
{
    rest->range.first += size;
    rest->range.size -= size;
    rest->offset =
        rest->range.size ? view_byte_offset(rest->range.view, rest->range.first) : INT64_MAX;
}

/* A segment holds no more of a remainder than its own size, which shortens the search. */
static size_t size_before(const struct remainder *rest, MPI_Offset offset)
{
    if (rest->offset >= offset)
        return 0;
    struct file_range near = rest->range;
    near.size = MIN(near.size, (size_t)(offset - rest->offset));
    return range_size_before(near, offset);
}

static void copy_with_segment(const struct file_segment *segment, const struct remainder *rest,
                              size_t size)
{
    const struct file_transfer *transfer = rest->transfer;
    const struct file_view *view = rest->range.view;
    struct data tiles = {displaced(segment->bytes, view->displacement - segment->start),
                         .type = view->layout};
    size_t done = rest->range.first - transfer->range.first;
    char *plain = plain_bytes(&transfer->data, done), *packed = plain ? plain : segment->bounce;
    begin_using_buffers(list_buffer, transfer);
    if (transfer->writes) {
        if (!plain)
            data_pack(packed, &transfer->data, done, size);
        data_unpack(&tiles, packed, rest->range.first, size);
    } else {
        data_pack(packed, &tiles, rest->range.first, size);
        if (!plain)
            data_unpack(&transfer->data, packed, done, size);
    }
    end_using_buffers();
}

static void mark_region(struct region region, void *context)
{
    static const uint64_t marked[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const struct file_segment *segment = context;
    char *marks = segment->marks + (offset_of_region(region) - segment->start);
    if (region.block_size <= sizeof marked)
        copy_strided(marks, region.stride, marked, 0, region.block_size, region.blocks);
    else
        for (size_t block = 0; block < region.blocks; block++)
            memset(marks + (ptrdiff_t)block * region.stride, UCHAR_MAX, region.block_size);
}

/* The index of the next such mark, or the segment's size. */
static size_t find_mark(const struct file_segment *segment, size_t from, int mark)
{
    const char *found = memchr(segment->marks + from, mark, segment->size - from);
    return found ? (size_t)(found - segment->marks) : segment->size;
}

/* Both return how much of the segment is dealt with. */

static size_t write_segment(struct file_segment *segment, const struct remainder *rests, int count,
                            int descriptor, int *failure)
{
    memset(segment->marks, 0, segment->size);
    for (const struct remainder *rest = rests; rest < rests + count; rest++)
        if (rest->in_segment) {
            copy_with_segment(segment, rest, rest->in_segment);
            range_walk((struct file_range){rest->range.view, rest->range.first, rest->in_segment},
                       mark_region, segment);
        }
    size_t done = 0;
    while (done < segment->size && !*failure) {
        size_t size = find_mark(segment, done, 0) - done;
        done += move_bytes(descriptor, true, segment->bytes + done, size,
                           segment->start + (MPI_Offset)done, failure);
        done = find_mark(segment, done, UCHAR_MAX);
    }
    return done;
}

static size_t read_segment(struct file_segment *segment, const struct remainder *rests, int count,
                           int descriptor, int *failure)
{
    size_t done =
        move_bytes(descriptor, false, segment->bytes, segment->size, segment->start, failure);
    for (const struct remainder *rest = rests; rest < rests + count; rest++) {
        size_t size = done == segment->size ? rest->in_segment
                                            : size_before(rest, segment->start + (MPI_Offset)done);
        if (size)
            copy_with_segment(segment, rest, size);
    }
    return done;
}

static void transfer_segment(struct file_segment *segment, struct remainder *rests, int count,
                             int descriptor)
{
    for (struct remainder *rest = rests; rest < rests + count; rest++)
        rest->in_segment = size_before(rest, segment->start + (MPI_Offset)segment->size);
    int failure = 0;
    size_t done = (rests->transfer->writes ? write_segment : read_segment)(segment, rests, count,
                                                                           descriptor, &failure);
    for (struct remainder *rest = rests; rest < rests + count; rest++) {
        if (!rest->in_segment)
            continue;
        size_t missing =
            done == segment->size
                ? 0
                : rest->in_segment - size_before(rest, segment->start + (MPI_Offset)done);
        rest->transfer->missing += missing;
        if (missing && failure)
            rest->transfer->failure = failure;
        skip(rest, rest->in_segment);
    }
}

static void transfer_between(const struct merged_transfers *merged, MPI_Offset start,
                             MPI_Offset end, int descriptor)
{
    struct remainder *rests = allocate((size_t)merged->count, sizeof *rests);
    for (int index = 0; index < merged->count; index++) {
        struct file_transfer *transfer = merged->transfers[index];
        rests[index] = (struct remainder){.transfer = transfer, .range = transfer->range};
        skip(&rests[index], start > merged->start ? range_size_before(transfer->range, start) : 0);
    }
    size_t room = MIN((size_t)(end - start), (size_t)SEGMENT_BYTES);
    char *buffers = reallocate(NULL, 3, room);
    struct file_segment segment = {
        .bytes = buffers, .bounce = buffers + room, .marks = buffers + 2 * room};
    for (;;) {
        segment.start = end;
        for (int index = 0; index < merged->count; index++)
            segment.start = MIN(segment.start, rests[index].offset);
        if (segment.start == end)
            break;
        segment.size =
            (size_t)MIN(end - segment.start, SEGMENT_BYTES - segment.start % SEGMENT_BYTES);
        transfer_segment(&segment, rests, merged->count, descriptor);
    }
    free(buffers);
    free(rests);
}

bool merge_is_worthwhile(struct merged_transfers *merged)
{
    size_t runs = 0, bytes = 0;
    merged->start = INT64_MAX;
    merged->end = 0;
    for (int index = 0; index < merged->count; index++) {
        struct file_range range = merged->transfers[index]->range;
        if (!range_ascends(range))
            return false;
        if (!range.size)
            continue;
        MPI_Offset start = view_byte_offset(range.view, range.first);
        MPI_Offset end = view_byte_offset(range.view, range.first + range.size - 1) + 1;
        merged->start = MIN(merged->start, start);
        merged->end = MAX(merged->end, end);
        runs += range_runs(range);
        bytes += range.size;
    }
    return runs > 1 && MAX((size_t)(merged->end - merged->start), bytes) / runs <=
                           (size_t)BYTES_PER_SYSTEM_CALL;
}

void transfer_merged(const struct merged_transfers *merged, int part, int descriptor)
{
    MPI_Offset first = merged->start / SEGMENT_BYTES;
    MPI_Offset segments = (merged->end - 1) / SEGMENT_BYTES + 1 - first;
    MPI_Offset each = (segments - 1) / merged->count + 1, from = part * each, to = from + each;
    if (from < segments)
        transfer_between(merged, MAX(merged->start, (first + from) * SEGMENT_BYTES),
                         to < segments ? (first + to) * SEGMENT_BYTES : merged->end, descriptor);
}

void transfer_alone(struct file_transfer *transfer, int descriptor)
{
    struct merged_transfers alone = {.transfers = &transfer, .count = 1};
    if (!transfer->writes && range_runs(transfer->range) > 1 && merge_is_worthwhile(&alone))
        transfer_merged(&alone, 0, descriptor);
    else if (transfer->range.size)
        transfer_run_by_run(transfer, descriptor);
}
