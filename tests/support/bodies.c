/* What the bodies of jobs use, and which needs nothing of the harness. */
#include "tests/support/ranks.h"

void return_errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
}

MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

int random_between(uint64_t *seed, int low, int high)
{
    return low + (int)random_below(seed, (uint64_t)(high - low) + 1);
}
