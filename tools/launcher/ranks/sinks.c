#include "tools/launcher/ranks/sinks.h"

#include "core/output/output_pattern.h"
#include "core/system/error_text.h"
#include "tools/tool.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

struct sink *sinks;

void byte_queue_add(struct byte_queue *queue, const char *bytes, size_t size)
{
    if (!size)
        return;
    if (size > queue->room - queue->end && queue->start > byte_queue_size(queue)) {
        memmove(queue->bytes, queue->bytes + queue->start, byte_queue_size(queue));
        queue->end -= queue->start;
        queue->start = 0;
    }
    if (size > queue->room - queue->end) {
        queue->room = 2 * (queue->end + size);
        queue->bytes = reallocate(queue->bytes, queue->room, 1);
    }
    memcpy(queue->bytes + queue->end, bytes, size);
    queue->end += size;
}

void byte_queue_drop(struct byte_queue *queue, size_t size)
{
    queue->start += size;
    if (queue->start < queue->end)
        return;
    free(queue->bytes);
    *queue = (struct byte_queue){0};
}

/* The descriptor is shared with other processes, so it stays blocking. A pipe that polls as
 * writable takes PIPE_BUF bytes in one piece, which keeps lines whole beside the job's own. */
static size_t writable_size(const struct sink *sink)
{
    size_t size = byte_queue_size(&sink->queue);
    if (!size || S_ISREG(sink->file.st_mode))
        return size;
    if (poll(&(struct pollfd){sink->watch.descriptor, POLLOUT, 0}, 1, 0) <= 0)
        return 0;
    const char *bytes = sink->queue.bytes + sink->queue.start;
    const char *newline = size > PIPE_BUF ? memrchr(bytes, '\n', PIPE_BUF) : NULL;
    return newline ? (size_t)(newline + 1 - bytes) : MIN(size, (size_t)PIPE_BUF);
}

static void flush(struct watch *watch)
{
    struct sink *sink = (struct sink *)watch;
    for (size_t size; (size = writable_size(sink));) {
        ssize_t written = write(watch->descriptor, sink->queue.bytes + sink->queue.start, size);
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (written < 0)
            sink->error = errno;
        byte_queue_drop(&sink->queue,
                        written < 0 ? byte_queue_size(&sink->queue) : (size_t)written);
    }
    if (byte_queue_size(&sink->queue))
        watch_start(watch, EPOLLOUT);
    else
        watch_stop(watch);
}

void sink_write(struct sink *sink, const char *bytes, size_t size)
{
    if (sink->error)
        return;
    byte_queue_add(&sink->queue, bytes, size);
    flush(&sink->watch);
}

struct sink *sink_for_stream(int descriptor)
{
    struct stat file = {0};
    struct sink *sink;
    fstat(descriptor, &file);
    LL_FOREACH(sinks, sink)
        if (sink->file.st_dev == file.st_dev && sink->file.st_ino == file.st_ino)
            return sink;
    sink = allocate(1, sizeof *sink);
    *sink = (struct sink){{descriptor, flush, false}, .file = file};
    LL_PREPEND(sinks, sink);
    return sink;
}

struct sink *sink_for_pattern(const char *pattern, int rank)
{
    char *path = output_pattern_path(pattern, rank);
    int file = output_pattern_create(path);
    if (file < 0)
        refuse("cannot write the output to %s: %s", path, error_text(errno));
    struct sink *sink = sink_for_stream(file);
    if (sink->watch.descriptor == file)
        (void)!ftruncate(file, 0);
    else
        close(file);
    free(path);
    return sink;
}
