/* Which file an address was loaded from. A PE's copy of a file counts as the original. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stddef.h>

struct loaded_address {
    const char *path; /* the same pointer for all addresses of one file */
    size_t offset;    /* from where the file is loaded */
    bool is_in_program, is_writable;
};

/* Must not run on two threads at once. */
bool modules_find(const void *address, struct loaded_address *found);

/* The PEs' copies are unknown to the system's loader, so ours counts here each that comes or goes.
 */
extern INTERNAL _Atomic unsigned image_changes;

/* The `path` of this process's executable, and of any of the job's. */
extern const char program_path[];
const char *modules_executable_path(int executable);

/* The same for the calling thread's thread-local variables; see THREAD_LOCAL_OFFSET. */
bool modules_find_thread_local(const void *address, struct loaded_address *found);
