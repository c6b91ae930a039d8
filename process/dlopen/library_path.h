/* Which file a PE would find for a library's name, as a process of its own. The loader knows only
 * the host's LD_LIBRARY_PATH, and takes any library of that name that some PE has loaded. */
#pragma once

#include "process/image/objects.h"

/* The calling PE's LD_LIBRARY_PATH, and whether its wrapper gave it another than the loader has. */
const char *library_path_own(void);
bool library_path_differs(void);

/* By the asker's run paths and the PE's LD_LIBRARY_PATH, or else from the system. NULL if there is
 * none. The caller frees it, and holds originals_lock. */
char *library_path_find(const struct elf_object *asker, const char *name, bool *is_from_system);
