/* A rebuilt program's scalar loads of memory that nobody has written (check/unwritten.h).
 *
 * `to[i] = from[i]` only copies it, so the verdict waits. If the thread's next access is a store,
 * and the one after finds the pattern there, the load was a copy. The inline caches are off
 * meanwhile, so that both accesses are seen. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* The address of the load that awaits its verdict, or NULL. */
extern THREAD_LOCAL const char *suspect_load;

/* After the load has been checked for races. */
void unwritten_note_load(const char *address, size_t size, const void *return_address);

/* With a suspect, at the thread's next access. For all but a store, the address is NULL. */
void unwritten_follow_suspect(const char *store, size_t size);
