/* An int is sent, and received as a float.
 *
 * Run:     mpiexec -n 2 --check
 * Reports: error[type-mismatch]
 * Status:  70
 */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int sent = 1;
    float received;
    if (rank == 0)
        MPI_Send(&sent, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); /* reported */
    else
        MPI_Recv(&received, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* reported */
    MPI_Finalize();
    return 0;
}
