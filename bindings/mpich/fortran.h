/* What the generated Fortran forms (tools/routines/mpich_fortran.py) need besides C's. */
#pragma once

#include "bindings/fortran/callbacks.h"
#include "bindings/mpich/arguments.h"
#include "bindings/mpich/interface.h"

/* The calling PE's two sets. */
const struct mpich_sentinels *own_mpich_sentinels(void);

/* Our constant for a sentinel other than a status; for any other address, the same. */
void *sentinel_from_mpich(const struct mpich_sentinels *sentinels, const void *address);

any_function *procedure_from_mpich(const struct mpich_sentinels *sentinels,
                                   any_function *procedure);

/* Fortran's number for a builtin keyval is one more than C's. Returns C's. */
int keyval_in_mpich_c(int key);

void detached_to_fortran(const struct mpich_sentinels *sentinels, void *result);

static ALWAYS_INLINE struct mpich_status *status_or_null(const struct mpich_sentinels *sentinels,
                                                         struct mpich_status *status)
{
    bool is_ignored = status == sentinels->status_ignore || status == sentinels->statuses_ignore;
    return is_ignored ? NULL : status;
}
