/* A lock from flock lasts while its file is open or mapped, and a PE's mappings outlast the PE. */
#pragma once

#include <stddef.h>

/* The calling PE has mapped a file there. */
void file_locks_note_mapping(void *start, size_t size);

/* On a PE that exits, once it is alone: gives up its mappings of the files that it has locked. */
void file_locks_release(void);
