/* The real dlopen finds, maps and relocates a library once, and that original never runs. */
#pragma once

#include "process/image/objects.h"

/* Over the list of objects and their copies. A fork takes it too, so that the child does not
 * inherit the loader's lock from another PE. */
void originals_lock(void);
void originals_unlock(void);

/* Under that lock: dlopen, but no constructor runs. */
void *original_load(const char *path, int mode);
/* Under that lock: maps the calling PE's copy. Having said why, returns false if it cannot. */
bool original_copy(const struct elf_object *object);
/* dlclose. The copies of what the loader unloads go too. */
int original_close(void *handle);

struct elf_object *object_of_handle(void *handle);
