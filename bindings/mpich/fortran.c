#include "bindings/mpich/fortran.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void shmemu_mpich_adopt_fortran(const struct mpich_sentinels sentinels[2])
{
    if (this_thread)
        this_pe->mpich_sentinels = sentinels;
}

const struct mpich_sentinels *own_mpich_sentinels(void)
{
    static const struct mpich_sentinels none[2];
    return this_pe->mpich_sentinels ? this_pe->mpich_sentinels : none;
}

void *sentinel_from_mpich(const struct mpich_sentinels *sentinels, const void *address)
{
    if (!address || address == sentinels->bottom || address == sentinels->errcodes_ignore)
        return NULL;
    if (address == sentinels->in_place)
        return MPI_IN_PLACE;
    if (address == sentinels->buffer_automatic)
        return MPI_BUFFER_AUTOMATIC;
    if (address == sentinels->unweighted)
        return MPI_UNWEIGHTED;
    return address == sentinels->weights_empty ? MPI_WEIGHTS_EMPTY : (void *)address;
}

any_function *procedure_from_mpich(const struct mpich_sentinels *sentinels, any_function *procedure)
{
    bool is_null =
        procedure == sentinels->conversion_fn_null || procedure == sentinels->conversion_fn_null_c;
    return is_null ? NULL : procedure_in_c(procedure);
}

#define FROM_FORTRAN(own, theirs) (own) != MPI_KEYVAL_INVALID &&key == (theirs) + 1 ? (theirs):

int keyval_in_mpich_c(int key)
{
    return MPICH_KEYVAL_CONSTANTS(FROM_FORTRAN) key;
}

void detached_to_fortran(const struct mpich_sentinels *sentinels, void *result)
{
    const void **address = result;
    if (*address == MPI_BUFFER_AUTOMATIC)
        *address = sentinels->buffer_automatic;
}

/* Procedures of MPICH's modules */

EXPORT int shmemu_mpich_handles_eq(const int *one, const int *other)
{
    return *one == *other;
}

EXPORT int shmemu_mpich_handles_neq(const int *one, const int *other)
{
    return *one != *other;
}

EXPORT void shmemu_mpich_copy_fortran_status(const struct mpich_status *from,
                                             struct mpich_status *to, int *error)
{
    *to = *from;
    if (error)
        *error = MPI_SUCCESS;
}
