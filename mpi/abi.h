/* The binary interface that the program was built for. The library works in that of mpi.h, and
 * bindings/ translates each call from another. This is for the ways back that pass no binding:
 * callbacks, and the numbers in messages. Each PE has one interface. */
#pragma once

#include "core/job/job.h"

#include <mpi.h>
#include <stddef.h>

/* The sets of named ints. Most are kinds in tools/routines/kinds.py. */
enum constant_set {
    CONSTANT_RANK,
    CONSTANT_TAG,
    CONSTANT_ERROR,
    CONSTANT_KEYVAL,
    CONSTANT_THREAD_LEVEL,
    CONSTANT_COMPARISON,
    CONSTANT_TOPOLOGY,
    CONSTANT_SPLIT_TYPE,
    CONSTANT_LOCK_TYPE,
    CONSTANT_ASSERTION,
    CONSTANT_AMODE,
    CONSTANT_WHENCE,
    CONSTANT_COMBINER,
    CONSTANT_TYPECLASS,
    CONSTANT_ORDER,
    CONSTANT_DISTRIBUTION,
    CONSTANT_FLAVOR,
    CONSTANT_MODEL,
};

struct foreign_abi {
    /* The same in C and in Fortran. */
    MPI_Fint (*handle_to_program)(const void *handle);
    /* Each undoes the other, for any int. */
    int (*constant_to_program)(enum constant_set set, int value);
    int (*constant_from_program)(enum constant_set set, int value);
    /* Calls the query function of a generalized request. */
    int (*query)(MPI_Grequest_query_function *function, void *state, MPI_Status *status);
    /* Not translated, as ours is also a length that a program may ask for. */
    int default_darg;
    int bsend_overhead;
};

static inline int to_program(enum constant_set set, int value)
{
    return this_pe->foreign_abi ? this_pe->foreign_abi->constant_to_program(set, value) : value;
}

static inline int from_program(enum constant_set set, int value)
{
    return this_pe->foreign_abi ? this_pe->foreign_abi->constant_from_program(set, value) : value;
}

static inline int default_darg(void)
{
    return this_pe->foreign_abi ? this_pe->foreign_abi->default_darg : MPI_DISTRIBUTE_DFLT_DARG;
}

static inline int bsend_overhead(void)
{
    return this_pe->foreign_abi ? this_pe->foreign_abi->bsend_overhead : MPI_BSEND_OVERHEAD;
}
