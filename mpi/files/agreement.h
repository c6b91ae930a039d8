/* The collective behind the routines that change a file's settings. The members compare their
 * arguments, one does what is to be done once, and all learn the outcome. */
#pragma once

#include "mpi/collectives/collective.h"
#include "mpi/files/file.h"

struct file_agreement {
    struct file *file;
    /* The arguments that must be the same, as they follow the routine's name: "with size 100". */
    char terms[MPI_MAX_DATAREP_STRING + 64];
    /* Is run for one member once all agree, on that member's thread. May be NULL. */
    void (*settle)(struct file_agreement *agreement, const struct round *round);
    MPI_Offset value; /* every member gets the one that was settled */
    int whence;
    int failure; /* an errno; a member with none gets the first of the others' */
    bool differs;
};

bool begin_file_agreement(const struct round *round);

#define FILE_AGREEMENT(name, flow_of_data)                       \
    {                                                            \
        {name, begin_file_agreement, NULL}, .flow = flow_of_data \
    }

static inline struct file_agreement *agreement_in(const struct round *round, int rank)
{
    return part_in(round, rank)->extra;
}

/* Each tells whether the entry is still free of errors, which a failure is left out of. */
bool agree(struct entry *entry, const struct mpi_collective *kind,
           struct file_agreement *agreement);
/* After a round that begin_file_agreement has begun. */
bool require_agreement(struct entry *entry, const struct file_agreement *agreement);
