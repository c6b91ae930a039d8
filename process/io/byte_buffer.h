/* Bytes that grow at the end. They are not on the heap, since a signal handler may write while its
 * thread is in malloc, and a PE that has crashed may hold malloc's lock. */
#pragma once

#include <stddef.h>

/* Empty when zeroed. */
struct byte_buffer {
    char *start;
    size_t size, room;
};

void byte_buffer_append(struct byte_buffer *buffer, const char *bytes, size_t size);
void byte_buffer_release(struct byte_buffer *buffer);
