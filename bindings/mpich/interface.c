#include "bindings/mpich/interface.h"

#include "bindings/mpich/arguments.h"

static int number_for_mpich(const void *handle)
{
    return handle_to_mpich(handle);
}

static int query(MPI_Grequest_query_function *function, void *state, MPI_Status *status)
{
    struct mpich_status theirs = {0};
    status_to_mpich(&theirs, status);
    int code = function(state, (MPI_Status *)&theirs);
    status_from_mpich(&theirs, status);
    return code;
}

void shmemu_mpich_adopt(void)
{
    static const struct foreign_abi mpich = {number_for_mpich,           constant_to_mpich,
                                             constant_from_mpich,        query,
                                             MPICH_DISTRIBUTE_DFLT_DARG, MPICH_BSEND_OVERHEAD};
    if (this_thread)
        this_pe->foreign_abi = &mpich;
}
