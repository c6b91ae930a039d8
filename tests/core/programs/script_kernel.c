/* The user's own C code, called from a script. */
#include <mpi.h>

void wait_for_nobody(void);
void wait_for_nobody(void)
{
    MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
