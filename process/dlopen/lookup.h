/* Looks names up among the calling PE's own libraries. */
#pragma once

#include "process/image/executables.h"

/* Binds, in the PE's copy, the symbols whose definer depends on what the PE has opened. */
void lookup_loose_symbols(const struct elf_object *object);

/* For an object that the dlopen with that handle and mode brings in, with all that it needs: a
 * symbol for whose lack that would fail in a process, or NULL. */
const char *lookup_undefined(const struct elf_object *object, const struct object_list *needed,
                             void *handle, int mode);
