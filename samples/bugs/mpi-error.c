/* The message is longer than the buffer that receives it.
 *
 * Run:     mpiexec -n 2
 * Reports: error[mpi-error]
 * Status:  70
 */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[8] = {0};
    if (rank == 0)
        MPI_Send(values, 8, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(values, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* reported */
    MPI_Finalize();
    return 0;
}
