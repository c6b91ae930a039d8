/* A buffered send succeeds, and nobody receives its message.
 *
 * Run:     mpiexec -n 2 --check
 * Reports: error[lost-message]
 * Status:  70
 */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    static char room[MPI_BSEND_OVERHEAD + sizeof(int)];
    int rank, value = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(room, sizeof room);
    if (rank == 0)
        MPI_Bsend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); /* reported */
    MPI_Finalize();
    return 0;
}
