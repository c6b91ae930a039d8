/* dlopen on behalf of a PE's code. */
#pragma once

#include "process/image/objects.h"

/* Finds the file as if the caller had asked, from the calling PE's folder. */
typedef void *library_loader(const char *path, int mode);
void *search_and_open(const struct elf_object *caller, const char *name, int mode,
                      library_loader *load);
