/* Strong and weak scaling. Heat spreads along a rod, of which each rank has a piece. In each step a
 * rank swaps edges with its neighbours, computes, and joins a sum.
 *
 * With no argument the rod has a fixed length, so each rank's piece shrinks as ranks are added.
 * With the argument "weak" the piece is fixed, and the rod grows. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 18, WEAK_CELLS = 1 << 14, STEPS = 100 };

static void swap_edges(double *piece, int length, int rank, int size)
{
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Sendrecv(&piece[1], 1, MPI_DOUBLE, left, 0, &piece[length + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&piece[length], 1, MPI_DOUBLE, right, 1, &piece[0], 1, MPI_DOUBLE, left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the heat in the piece. */
static double spread(double *piece, int length)
{
    double heat = 0, before = piece[0];
    for (int cell = 1; cell <= length; cell++) {
        double own = piece[cell];
        piece[cell] = (before + 2 * own + piece[cell + 1]) / 4;
        before = own;
        heat += piece[cell];
    }
    return heat;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int is_weak = argc > 1 && strcmp(argv[1], "weak") == 0;
    int length = is_weak ? WEAK_CELLS : (CELLS + rank) / size;
    double *piece = calloc((size_t)length + 2, sizeof *piece), heat = 0;
    piece[1] = rank == 0 ? 1000 : 0;

    for (int step = 0; step < STEPS; step++) {
        swap_edges(piece, length, rank, size);
        heat = spread(piece, length);
        MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }

    int is_ok = heat > 999.999 && heat < 1000.001; /* the rod is a ring, and loses none */
    if (rank == 0)
        printf("scaling: %s\n", is_ok ? "ok" : "WRONG");
    free(piece);
    MPI_Finalize();
    return !is_ok;
}
