/* CPython keeps its small objects and its frames in memory from mmap. A search compares a PE's
 * memory between polls, and would take a loop that counts there for one that changes nothing. So
 * under --explore those arenas count among the PE's blocks. */
#pragma once

#include "process/image/objects.h"

/* What the interpreter gets in place of libc's function of that name, or NULL. */
void *python_arenas_replace(const struct elf_object *asker, const char *name);
