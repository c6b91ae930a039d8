/* MPICH's named ints and special addresses, to ours and back. Every int has one counterpart, so a
 * wrong argument stays wrong, and a message can show it as the program gave it. */
#pragma once

#include "bindings/mpich/values.h"
#include "mpi/abi.h"

#include <stdint.h>

int constant_from_mpich(enum constant_set set, int value);
int constant_to_mpich(enum constant_set set, int value);

/* Shortcuts for what every message has. */
#define FROM_MPICH(own, theirs) value == (theirs) ? (own):
#define TO_MPICH(own, theirs) value == (own) ? (theirs):

static ALWAYS_INLINE int rank_from_mpich(int value)
{
    return LIKELY(value >= 0) ? value
                              : MPICH_RANK_CONSTANTS(FROM_MPICH)
                                    constant_from_mpich(CONSTANT_RANK, value);
}

static ALWAYS_INLINE int tag_from_mpich(int value)
{
    return LIKELY(value >= 0) ? value
                              : MPICH_TAG_CONSTANTS(FROM_MPICH)
                                    constant_from_mpich(CONSTANT_TAG, value);
}

static ALWAYS_INLINE int rank_to_mpich(int value)
{
    return LIKELY(value >= 0) ? value
                              : MPICH_RANK_CONSTANTS(TO_MPICH)
                                    constant_to_mpich(CONSTANT_RANK, value);
}

static ALWAYS_INLINE int tag_to_mpich(int value)
{
    return LIKELY(value >= 0) ? value
                              : MPICH_TAG_CONSTANTS(TO_MPICH)
                                    constant_to_mpich(CONSTANT_TAG, value);
}

static ALWAYS_INLINE int error_to_mpich(int value)
{
    return LIKELY(value == MPI_SUCCESS) ? value : constant_to_mpich(CONSTANT_ERROR, value);
}

/* MPI_IN_PLACE and MPI_BUFFER_AUTOMATIC are ours, negated. */
static ALWAYS_INLINE void *address_from_mpich(const void *address)
{
    uintptr_t bits = (uintptr_t)address;
    return (void *)(UNLIKELY(bits >= (uintptr_t)MPICH_BUFFER_AUTOMATIC) ? -bits : bits);
}

static inline MPI_Offset view_displacement_from_mpich(MPI_Offset value)
{
    return value == MPICH_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT
           : value == MPI_DISPLACEMENT_CURRENT ? MPICH_DISPLACEMENT_CURRENT
                                               : value;
}
