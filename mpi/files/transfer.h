/* Moving bytes between memory and a file.
 *
 * Long runs take a system call each. Short ones pass through a buffer that stands for a segment of
 * the file, where the transfers of several ranks are merged. The gaps in a segment may be read, but
 * are never written: another rank or process may be writing there. */
#pragma once

#include "mpi/files/view.h"

struct file_transfer {
    struct file_range range;
    struct data data; /* as the file represents it */
    bool writes;
    int pe; /* with the call, for a fault in the data */
    struct call call;
    _Atomic size_t missing; /* bytes that are past the end of the file, or that failed */
    _Atomic int failure;    /* an errno */
};

void transfer_alone(struct file_transfer *transfer, int descriptor);

/* Transfers in one direction, and the part of the file that they span. */
struct merged_transfers {
    struct file_transfer **transfers;
    int count;
    MPI_Offset start, end;
};

/* Sets the span, and tells whether it is worth going through segment by segment. */
bool merge_is_worthwhile(struct merged_transfers *merged);

/* Moves what lies in one of `count` parts of the span. Parts may be moved side by side. Where
 * writes overlap, the last in the list wins. */
void transfer_merged(const struct merged_transfers *merged, int part, int descriptor);
