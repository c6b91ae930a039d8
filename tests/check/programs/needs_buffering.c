/* Two ranks that both send first, many times, and then a mistake that the argument names. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

int main(int argc, char **argv)
{
    int rank, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    int other = 1 - rank, tag = strcmp(argv[1], "tag") == 0;
    for (int round = 0; round < 1000; round++) {
        int value = round;
        if (!tag || rank == 0)
            MPI_Send(&value, 1, MPI_INT, other, 0, WORLD);
        value = -1;
        MPI_Recv(&value, 1, MPI_INT, other, tag, WORLD, MPI_STATUS_IGNORE);
        sum += value == round;
    }
    printf("%d\n", sum);
    float real;
    if (strcmp(argv[1], "type") == 0) {
        MPI_Send(&sum, 1, MPI_INT, other, 0, WORLD);
        MPI_Recv(&real, 1, MPI_FLOAT, other, 0, WORLD, MPI_STATUS_IGNORE);
    }
    if (strcmp(argv[1], "receive") == 0)
        MPI_Recv(&sum, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
