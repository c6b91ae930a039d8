/* One access to a window, once its arguments are checked, and the copying that it stands for. */
#pragma once

#include "mpi/collectives/op.h"
#include "mpi/windows/window.h"

enum { LARGEST_ELEMENT = 32 }; /* of a predefined type */

/* Each of the three local buffers has a null type unless the routine has it. */
struct rma {
    struct window *window;
    struct window_target *target;
    int rank, peer; /* the peer is -1 for MPI_PROC_NULL */
    struct data remote, origin, result, expected;
    struct reducer reducer;  /* with no kernel, the origin replaces the target */
    bool has_copied_operand; /* the origin is on the routine's stack */
};

/* Each works on any thread. */
typedef void rma_work(const struct rma *access);
rma_work rma_put, rma_get, rma_accumulate;

/* Is given the access. */
buffer_lister rma_list_target;

/* After a fetch. A program that fetches one word again and again may be waiting for it to change.
 */
void rma_note_fetch(const struct rma *access);
