/* Without a descriptor, the compiler passes a section that has gaps as a copy, which it copies back
 * and frees when the call returns. An operation that outlasts the call is then left with freed
 * memory, on a cluster too. The wrapper has the program tell us of each copying back. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"

#include <mpi.h>
#include <stdbool.h>

struct kept_buffer {
    const void *address;
    struct call call;
    MPI_Request request; /* NULL if the routine makes none */
    bool is_written;
};

/* For each buffer that a routine uses after it has returned. A thread's last few are remembered. */
void note_kept_buffer(struct kept_buffer buffer);

/* The section is a descriptor. */
EXPORT void shmemu_fortran_copy_ends(const void *section, const void *copy,
                                     const void *return_address);
