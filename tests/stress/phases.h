/* The phases of a stress job. Each is a right program whose details come from a seed, and each
 * checks its results against a model that every PE works out for itself. */
#pragma once

#include "tests/support/harness.h"

#include <mpi.h>

enum { MOST_PES = 33, CELLS_PER_PE = 16, CELLS = MOST_PES * CELLS_PER_PE };

/* One PE's view. A barrier comes before and after each phase. */
struct stage {
    int me, npes;
    bool may_start_threads;
    uint64_t seed;     /* the same on every PE, which must all draw from it alike */
    uint64_t own_seed; /* for what only this PE decides */
    long *cells;       /* CELLS of them, symmetric, and zero when a phase begins */
    long *results;     /* as many more */
    MPI_Comm comm;     /* of all PEs, for this thread alone */
    void (*process_phase)(struct stage *stage); /* NULL unless each PE has its own libraries */
};

static inline int draw(struct stage *stage, int bound)
{
    return (int)random_below(&stage->seed, (uint64_t)bound);
}

static inline int draw_alone(struct stage *stage, int bound)
{
    return (int)random_below(&stage->own_seed, (uint64_t)bound);
}

/* Now and then holds this PE up until those that wait for it have gone to sleep. */
void dawdle(struct stage *stage);

void phase_transfers(struct stage *stage);
void phase_atomics(struct stage *stage);
void phase_locks(struct stage *stage);
void phase_token_ring(struct stage *stage);
void phase_teams(struct stage *stage);
void phase_heap(struct stage *stage);
void phase_large_reduction(struct stage *stage);
void phase_threads(struct stage *stage);
void phase_hybrid(struct stage *stage);

/* These use nothing but the communicator, so they can run beside another phase. */
void phase_messages(struct stage *stage);
void phase_wildcards(struct stage *stage);
void phase_communicators(struct stage *stage);
void phase_early_leavers(struct stage *stage);
void phase_large_collectives(struct stage *stage);
void phase_window_epochs(struct stage *stage);
void phase_window_locks(struct stage *stage);
void phase_intercommunicators(struct stage *stage);
void phase_files(struct stage *stage);
