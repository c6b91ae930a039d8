#include "process/io/backlog.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/output/output_format.h"
#include "core/system/error_text.h"
#include "process/io/byte_buffer.h"
#include "process/io/errands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

enum { MOST_IN_MEMORY = 8 << 20, CHUNK_SIZE = 64 << 10 };

/* A stretch of the file. */
struct extent {
    off_t start, end;
    struct extent *prev, *next;
};

/* What is in the file is the older part. */
struct held {
    struct extent *extents;
    struct byte_buffer text;
};

struct backlog {
    struct held *by_pe;
    size_t in_memory;
    _Atomic size_t total;
    int file; /* among the job's descriptors, so errands read and write it */
    off_t file_size;
    _Atomic int error;
    struct extent wanted; /* for the errand that fills the chunk */
    char chunk[CHUNK_SIZE];
};

struct backlog *backlog_new(void)
{
    struct backlog *backlog = allocate(1, sizeof *backlog);
    backlog->by_pe = allocate((size_t)job.npes, sizeof *backlog->by_pe);
    backlog->file = -1;
    return backlog;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static int open_temporary_file(void)
{
    char *path = format_text("%s/shmemu-XXXXXX", temporary_folder());
    int file = mkostemp(path, O_CLOEXEC), error = errno;
    if (file >= 0)
        unlink(path);
    free(path);
    errno = error;
    return file;
}

static void move_to_file(void *argument)
{
    struct backlog *backlog = argument;
    if (backlog->file < 0)
        backlog->file = open_temporary_file();
    for (struct held *held = backlog->by_pe; held < backlog->by_pe + job.npes; held++) {
        size_t size = held->text.size;
        if (!size)
            continue;
        if (backlog->file < 0 || !write_fully(backlog->file, held->text.start, size)) {
            backlog->error = errno;
            return;
        }
        struct extent *extent = allocate(1, sizeof *extent);
        extent->start = backlog->file_size;
        extent->end = backlog->file_size += (off_t)size;
        DL_APPEND(held->extents, extent);
        byte_buffer_release(&held->text);
        backlog->in_memory -= size;
    }
}

void backlog_add(struct backlog *backlog, int pe, const char *bytes, size_t size)
{
    for (size_t part; size; bytes += part, size -= part) {
        part = MIN(size, MOST_IN_MEMORY);
        byte_buffer_append(&backlog->by_pe[pe].text, bytes, part);
        backlog->in_memory += part;
        backlog->total += part;
        if (backlog->in_memory > MOST_IN_MEMORY && !backlog->error)
            errands_run(move_to_file, backlog);
    }
}

static void read_chunk(void *argument)
{
    struct backlog *backlog = argument;
    size_t size = (size_t)(backlog->wanted.end - backlog->wanted.start);
    if (pread(backlog->file, backlog->chunk, size, backlog->wanted.start) != (ssize_t)size)
        backlog->wanted.end = backlog->wanted.start;
}

static void put_extent(struct backlog *backlog, struct extent extent, struct outlet *outlet)
{
    for (off_t at = extent.start; at < extent.end && !outlet->is_given_up; at += CHUNK_SIZE) {
        backlog->wanted = (struct extent){.start = at, .end = MIN(at + CHUNK_SIZE, extent.end)};
        errands_run(read_chunk, backlog);
        outlet->error = backlog->wanted.end == at ? EIO : outlet->error;
        outlet_put(outlet, backlog->chunk, (size_t)(backlog->wanted.end - at));
    }
    backlog->total -= (size_t)(extent.end - extent.start);
}

bool backlog_holds(const struct backlog *backlog, int pe)
{
    return backlog->by_pe[pe].extents || backlog->by_pe[pe].text.size;
}

/* It frees nothing on the heap once the outlets are seized: a PE that has crashed may hold malloc's
 * lock. */
void backlog_put(struct backlog *backlog, int pe, struct outlet *outlet)
{
    struct held *held = &backlog->by_pe[pe];
    for (struct extent *extent; (extent = held->extents);) {
        put_extent(backlog, *extent, outlet);
        held->extents = extent->next;
        if (!outlets_are_seized())
            free(extent);
    }
    outlet_put(outlet, held->text.start, held->text.size);
    backlog->in_memory -= held->text.size;
    backlog->total -= held->text.size;
    byte_buffer_release(&held->text);
}

void backlog_refuse_if_full(const struct backlog *backlog)
{
    if (backlog->error)
        job_refuse("--ordered-output cannot hold the PEs' output in %s (%s); set TMPDIR, or use "
                   "--stdout-file with %%r",
                   temporary_folder(), error_text(backlog->error));
    if (backlog->total > OUTPUT_MOST_HELD)
        job_refuse("%s", OUTPUT_HELD_TOO_MUCH);
}
