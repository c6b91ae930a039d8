/* Each step makes a datatype, and none is freed.
 *
 * Run:     mpiexec -n 2 --check
 * Reports: warning[leak]
 * Status:  0
 */
#include <mpi.h>
#include <stddef.h>

int main(void)
{
    double grid[4][4] = {{0}};
    MPI_Init(NULL, NULL);
    for (int step = 0; step < 4; step++) {
        MPI_Datatype column;
        MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &column); /* reported */
        MPI_Type_commit(&column);
        MPI_Bcast(&grid[0][step], 1, column, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
