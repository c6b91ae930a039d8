/* A lock from flock lasts while its file is open or mapped, and a PE's mappings outlast the PE. */
#pragma once

/* On a PE that exits, before its descriptors are closed. */
void file_locks_release(void);
