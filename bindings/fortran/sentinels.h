/* Fortran has no constant addresses, so MPI_IN_PLACE and its like are variables in a common block,
 * which are known by where they are. A program that has the block has it once on each PE. */
#pragma once

#include "core/compiler.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* In the order of tools/routines/fortran_constants.py. */
struct sentinels {
    MPI_Fint bottom, in_place, buffer_automatic;
    MPI_Fint unweighted, weights_empty, errcodes_ignore;
    MPI_Status status_ignore, statuses_ignore;
    char argv_null[4], argvs_null[4];
};

extern INTERNAL _Thread_local const struct sentinels *known_sentinels
    __attribute__((tls_model("initial-exec")));
COLD const struct sentinels *find_sentinels(void);

static ALWAYS_INLINE const struct sentinels *own_sentinels(void)
{
    return LIKELY(known_sentinels) ? known_sentinels : find_sentinels();
}

static ALWAYS_INLINE bool is_sentinel(const void *address)
{
    return (uintptr_t)address - (uintptr_t)own_sentinels() < sizeof(struct sentinels);
}

/* C's constant for one. */
COLD void *sentinel_in_c(const void *sentinel);

/* For any argument that may be a sentinel. */
static ALWAYS_INLINE void *address_in_c(const void *address)
{
    return UNLIKELY(is_sentinel(address)) ? sentinel_in_c(address) : (void *)address;
}
