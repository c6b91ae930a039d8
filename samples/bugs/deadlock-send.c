/* Every rank sends before it receives. That works only while the library buffers the message.
 *
 * Run:     mpiexec -n 2 --check
 * Reports: error[deadlock]
 * Status:  70
 */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, size, received;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    MPI_Send(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD); /* reported */
    MPI_Recv(&received, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        printf("rank 0 received %d\n", received);
    MPI_Finalize();
    return 0;
}
