/* main returns while MPI is still initialized.
 *
 * Run:     mpiexec -n 2 --check
 * Reports: error[no-finalize]
 * Status:  70
 */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    MPI_Init(NULL, NULL); /* reported */
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
