/* The collectives that read and write. */
#pragma once

#include "mpi/files/file.h"
#include "mpi/files/transfer.h"

/* A member's part. It must stay put until the round is done. */
struct joint_transfer {
    const struct file *file;
    struct file_transfer *transfer; /* NULL if the member has moved its own data */
    struct merged_transfers merged; /* rank 0's serves the round; its list may be NULL */
};

/* Returns a request if the entry is nonblocking. Afterwards, free the merged list. */
void transfer_together(struct entry *entry, bool writes, struct joint_transfer *joint);

/* Moves the shared pointer past so many etypes for each member, in the order of their ranks, and
 * returns where the caller's begin. */
MPI_Offset take_turn_at_shared_pointer(struct entry *entry, const struct file *file, bool writes,
                                       MPI_Offset etypes);
