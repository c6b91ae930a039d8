/* Latency against bandwidth. Two ranks pass a message back and forth. A small one costs the latency
 * whatever its size; a large one costs its size over the bandwidth. */
#include <mpi.h>
#include <stdio.h>

enum { LARGEST = 1 << 21, ROUNDS = 10 };

static char message[LARGEST];

static double one_way_seconds(int bytes, int rank, int other)
{
    double start = MPI_Wtime();
    for (int turn = 0; turn < 2 * ROUNDS; turn++)
        if (turn % 2 == (rank != 0))
            MPI_Send(message, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(message, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) / (2 * ROUNDS);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1)
        puts("sizes: it needs two ranks");
    else if (rank == 0)
        puts("  bytes       us    GB/s");
    for (int bytes = 8; size > 1 && (rank == 0 || rank == size - 1) && bytes <= LARGEST;
         bytes *= 8) {
        double seconds = one_way_seconds(bytes, rank, size - 1 - rank);
        if (rank == 0)
            printf("%7d %8.1f %7.2f\n", bytes, seconds * 1e6, bytes / seconds / 1e9);
    }
    return MPI_Finalize();
}
