/* Contiguous copies that an operation works on, in place of buffers that it cannot take as they
 * are: Fortran's array sections, in a collective. Each function takes a list of them, which may be
 * empty. */
#pragma once

#include "mpi/datatypes/data.h"

struct staged {
    struct data original;
    char *copy;
    char *as_copied_in; /* NULL unless the operation writes */
    bool is_copied_out;
    struct staged *next;
    void (*dispose_request)(void *request); /* in the first: what its request had before */
};

/* Adds a copy of the data, and returns it. Takes over a reference to the datatype. */
void *staged_add(struct staged **list, struct data original, bool is_written, struct call call);

void staged_copy_in(struct staged *list);
/* Only once for each copying in, and only the bytes that the operation has changed. The rest of a
 * section may not be the operation's, and may have been written since. */
void staged_copy_out(struct staged *list);
void staged_free(struct staged *list);
