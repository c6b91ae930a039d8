/* A type's signature is the sequence of its basic types. These functions take the type as repeated
 * without end. */
#pragma once

#include "mpi/datatypes/datatype.h"

/* How many basic elements the first bytes hold, or -1 if they end inside one. */
MPI_Count elements_in(const struct datatype *type, size_t bytes);
size_t bytes_in(const struct datatype *type, size_t elements);

/* Of basic types. Fortran has two names for some, and a variable of either matches both. */
bool are_one_type(const struct datatype *one, const struct datatype *other);

/* One end of a transfer. */
struct typed_site {
    const struct datatype *type;
    int pe;
    struct call call;
};

/* Reports a type-mismatch unless the first bytes of both have one signature. For --check. */
void compare_signatures(struct typed_site sender, struct typed_site receiver, size_t bytes);
