/* A rebuilt program's scalar loads of memory that nobody has written (check/unwritten.h).
 *
 * `to[i] = from[i]` only copies it, so the verdict waits. If one of the thread's next few
 * accesses stores the pattern, as in a swap too, the load was a copy. The inline caches are off
 * meanwhile, so that those accesses are seen. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* The address of the load that awaits its verdict, or NULL. */
extern THREAD_LOCAL const char *suspect_load;

/* After the load has been checked for races. */
void unwritten_note_load(const char *address, size_t size, const void *return_address);

/* With a suspect, before the thread's next access. The size is 0 for a load, and the address is
 * NULL for anything but a scalar's load or store. */
void unwritten_follow_suspect(const char *address, size_t stored_size);
