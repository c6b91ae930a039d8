/* One read or write. Every form takes the same steps: it is checked and converted, given its place
 * in the view, started, and concluded. They differ in where the place comes from, in whether the
 * ranks work together, and in which call concludes. */
#pragma once

#include "mpi/files/file.h"

enum access_form {
    ACCESS_READS = 0,
    ACCESS_WRITES = 1 << 0,
    /* With neither of these two, it is at the rank's own pointer. */
    ACCESS_AT_OFFSET = 1 << 1,
    ACCESS_AT_SHARED_POINTER = 1 << 2,
    ACCESS_COLLECTIVE = 1 << 3,
    /* With neither of these two, it is blocking. */
    ACCESS_NONBLOCKING = 1 << 4,
    ACCESS_SPLIT = 1 << 5,
};

struct access_arguments {
    MPI_File handle;
    MPI_Offset offset;
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    MPI_Status *status;
    MPI_Request *request;
};

/* Both return what the routine does. */
int access_file(struct entry *entry, unsigned form, struct access_arguments arguments);
int end_split_access(struct entry *entry, unsigned form, MPI_File handle, MPI_Status *status);

/* So many bytes from an offset in etypes on. Empty, at position 0, on an error. */
struct file_range range_at(struct entry *entry, const struct file_view *view, MPI_Offset offset,
                           size_t size);

/* For the routines that the standard forbids while an access is under way. Those are carried out
 * all the same. */
void require_no_accesses(struct entry *entry, struct file *file);
/* The same for a close, which also ends a split collective. */
void abandon_accesses(struct entry *entry, struct file *file);
