/* The program or a library of its may define write, fopen or clock_gettime, to profile or to fake
 * them. That definition is one PE's, and passes the call on to our replacement. So the runtime and
 * its plugins must not be bound to it. */
#pragma once

#include "process/image/objects.h"

/* Binds the object's calls to libc instead. It was loaded with all its calls bound. */
void interposers_bypass(const struct elf_object *object);

/* The same for the object at that address, which the list of objects need not have. */
void interposers_bypass_at(const void *address);
