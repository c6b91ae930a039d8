/* Looks names up among the calling PE's own libraries. */
#pragma once

#include "process/image/objects.h"

/* Binds, in the PE's copy, the symbols whose definer depends on what the PE has opened. */
void lookup_loose_symbols(const struct elf_object *object);
