/* What a PE keeps for files in general. */
#pragma once

#include "mpi/communicators/comm.h"

struct file_defaults {
    struct object object;
    struct comm *comm; /* holds the error handler of MPI_FILE_NULL, and has no group */
    /* Under the PE's lock. */
    struct representation **representations; /* the program's own; each is from allocate */
    size_t representation_count;
    struct call failed_open; /* the last one, unless another has succeeded since */
    char *why_open_failed;
};

struct file_defaults *file_defaults_of(struct mpi_pe *pe);

/* From here on, the entry's errors go to the handler of MPI_FILE_NULL. */
struct file_defaults *enter_without_file(struct entry *entry);

/* What a file routine returns: its error, unless a handler has set the code to MPI_SUCCESS. */
static inline int file_result(const struct entry *entry)
{
    return entry->is_forgiven ? MPI_SUCCESS : entry->error;
}
