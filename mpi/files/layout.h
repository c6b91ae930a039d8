/* A datatype as it lies in a file. Where a representation changes the sizes of basic types, the
 * type is built again from its recipe, on bytes. So displacements that count extents are scaled,
 * and those that count bytes are kept, as the standard has it. */
#pragma once

#include "mpi/files/representation.h"

/* The caller gets a reference, also on an error. */
struct datatype *layout_in_file(struct entry *entry, const struct representation *representation,
                                struct datatype *type);
