/* The broadcast carries a pointer, and not the values that it points to.
 *
 * Build:   --check
 * Run:     mpiexec -n 2 --check
 * Reports: error[foreign-pointer]
 * Status:  70
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int *own = calloc(4, sizeof *own);
    struct {
        int count, *values;
    } list = {4, own};
    MPI_Bcast(&list, sizeof list, MPI_BYTE, 0, MPI_COMM_WORLD); /* reported */
    printf("%d\n", list.values[0]);                             /* reported */
    MPI_Barrier(MPI_COMM_WORLD);
    free(own);
    return MPI_Finalize();
}
