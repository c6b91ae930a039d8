#include "process/io/byte_buffer.h"

#include "core/job/ending.h"
#include "core/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void byte_buffer_append(struct byte_buffer *buffer, const char *bytes, size_t size)
{
    if (size > buffer->room - buffer->size) {
        size_t room = round_up(2 * (buffer->size + size), (size_t)getpagesize());
        void *start = buffer->room ? mremap(buffer->start, buffer->room, room, MREMAP_MAYMOVE)
                                   : mmap(NULL, room, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED)
            job_refuse("out of memory; the limits are `ulimit -v` and `ulimit -d`");
        buffer->start = start;
        buffer->room = room;
    }
    if (size)
        memcpy(buffer->start + buffer->size, bytes, size);
    buffer->size += size;
}

void byte_buffer_release(struct byte_buffer *buffer)
{
    if (buffer->room)
        munmap(buffer->start, buffer->room);
    *buffer = (struct byte_buffer){0};
}
