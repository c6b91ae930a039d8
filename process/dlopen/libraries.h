/* The libraries that a PE opens with dlopen. */
#pragma once

#include "process/image/objects.h"

void libraries_prepare(void);
/* At the PE's exit. */
void libraries_run_destructors(void);

/* These give the originals, or NULL. The version may be NULL. The first is dlsym or dlvsym. The
 * second looks in the calling PE's global scope, and then in what the asker was opened with. */
void *libraries_define_in(void *handle, const char *name, const char *version);
void *libraries_define(const struct elf_object *asker, const char *name, const char *version);

/* Around a fork, so that the child does not inherit the loader's lock from another PE. */
void libraries_lock(void);
void libraries_unlock(void);
