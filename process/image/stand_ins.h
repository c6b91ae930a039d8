/* The libraries that stand in for another MPI's, in a program that was taken over. They define the
 * same names as this library, for another binary interface. */
#pragma once

#include "process/image/objects.h"

bool object_is_stand_in(const struct elf_object *object);

/* Before a dlopen. The loader takes a library that it has loaded under the name that is needed,
 * whatever the run path says. */
void stand_ins_load(void *(*load)(const char *path, int mode));

/* The handle of the stand-in for a library that was opened by its path, or NULL. */
void *stand_in_open(const struct elf_object *library, int mode);
