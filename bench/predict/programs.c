/* Small MPI programs of the usual kinds, for holding predictions against Open MPI and SMPI. None is
 * used to calibrate. Each that is named in the arguments prints "name seconds".
 *
 * usage: programs STEP-PERCENT NAME...      (there are no globals, which SMPI would have to copy)
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { DOUBLES = 1 << 17 };

struct rank {
    int me, size, left, right;
    double *one, *other; /* DOUBLES each */
};

/* One step each. */

/* Jacobi on a strip of rows, with the usual test of convergence. */
static void stencil(struct rank *rank, int rows, int width)
{
    double *grid = rank->one, *next = rank->other, change = 0;
    MPI_Request requests[4];
    MPI_Irecv(grid, width, MPI_DOUBLE, rank->left, 0, WORLD, &requests[0]);
    MPI_Irecv(&grid[(size_t)(rows + 1) * (size_t)width], width, MPI_DOUBLE, rank->right, 1, WORLD,
              &requests[1]);
    MPI_Isend(&grid[width], width, MPI_DOUBLE, rank->left, 1, WORLD, &requests[2]);
    MPI_Isend(&grid[(size_t)rows * (size_t)width], width, MPI_DOUBLE, rank->right, 0, WORLD,
              &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int at = width; at < (rows + 1) * width; at++) {
        next[at] = (grid[at - 1] + grid[at + 1] + grid[at - width] + grid[at + width]) / 4;
        change += (next[at] - grid[at]) * (next[at] - grid[at]);
    }
    rank->one = next;
    rank->other = grid;
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void halo(struct rank *rank)
{
    stencil(rank, 1, 128);
}

static void jacobi(struct rank *rank)
{
    stencil(rank, 64, 1024);
}

/* The calls of conjugate gradients on a tridiagonal matrix: two edges and two dot products. */
static void gradients(struct rank *rank)
{
    enum { LENGTH = 4096 };
    double *vector = rank->one, *product = rank->other, dots[2] = {0};
    MPI_Sendrecv(&vector[1], 1, MPI_DOUBLE, rank->left, 0, &vector[LENGTH + 1], 1, MPI_DOUBLE,
                 rank->right, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&vector[LENGTH], 1, MPI_DOUBLE, rank->right, 1, vector, 1, MPI_DOUBLE, rank->left,
                 1, WORLD, MPI_STATUS_IGNORE);
    for (int at = 1; at <= LENGTH; at++) {
        product[at] = 3 * vector[at] - vector[at - 1] - vector[at + 1];
        dots[0] += product[at] * vector[at];
    }
    MPI_Allreduce(MPI_IN_PLACE, &dots[0], 1, MPI_DOUBLE, MPI_SUM, WORLD);
    for (int at = 1; at <= LENGTH; at++) {
        vector[at] = 1 + product[at] / (1 + dots[0]);
        dots[1] += vector[at] * vector[at];
    }
    MPI_Allreduce(MPI_IN_PLACE, &dots[1], 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void transpose(struct rank *rank)
{
    enum { SIDE = 256, CELLS = SIDE * SIDE };
    int block = CELLS / rank->size;
    MPI_Alltoall(rank->one, block, MPI_DOUBLE, rank->other, block, MPI_DOUBLE, WORLD);
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            rank->one[row * SIDE + column] = rank->other[column * SIDE + row];
}

/* A wavefront: each rank needs its left neighbour's edge of a tile before it can do its own. */
static void sweep(struct rank *rank)
{
    enum { TILES = 8, EDGE = 64 };
    double *edge = rank->one;
    for (int tile = 0; tile < TILES; tile++) {
        if (rank->me > 0)
            MPI_Recv(edge, EDGE, MPI_DOUBLE, rank->left, 0, WORLD, MPI_STATUS_IGNORE);
        for (int pass = 0; pass < EDGE; pass++)
            for (int at = 1; at < EDGE; at++)
                edge[at] = (edge[at] + edge[at - 1]) / 2;
        if (rank->me < rank->size - 1)
            MPI_Send(edge, EDGE, MPI_DOUBLE, rank->right, 0, WORLD);
    }
    MPI_Barrier(WORLD);
}

/* Particles go around a ring, and each rank computes with them while the next come in. */
static void particles(struct rank *rank)
{
    enum { COUNT = 16384, OWN = 8 };
    double *forces = &rank->one[COUNT];
    MPI_Request requests[2];
    MPI_Irecv(rank->other, COUNT, MPI_DOUBLE, rank->left, 0, WORLD, &requests[0]);
    MPI_Isend(rank->one, COUNT, MPI_DOUBLE, rank->right, 0, WORLD, &requests[1]);
    for (int own = 0; own < OWN; own++) {
        double force = 0;
        for (int at = 0; at < COUNT; at++)
            force += (rank->one[at] - own) * (rank->one[at] - own);
        forces[own] = force;
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    memcpy(rank->one, rank->other, COUNT * sizeof(double));
}

/* Rank 0 hands parameters out, and sums the gradients that come back. */
static void training(struct rank *rank)
{
    enum { COUNT = 32768 };
    MPI_Bcast(rank->one, COUNT, MPI_DOUBLE, 0, WORLD);
    for (int at = 0; at < COUNT; at++)
        rank->other[at] = 1 / (1 + rank->one[at] * rank->one[at]) / rank->size;
    MPI_Reduce(rank->other, rank->one, COUNT, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

/* A dense matrix times a vector that all share. */
static void matvec(struct rank *rank)
{
    enum { ROWS = 64, COLUMNS = 256 };
    double own[ROWS] = {0};
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            own[row] += rank->one[row * COLUMNS + column] * rank->other[column] / COLUMNS;
    MPI_Allgather(own, ROWS, MPI_DOUBLE, rank->other, ROWS, MPI_DOUBLE, WORLD);
}

static const struct program {
    const char *name;
    void (*step)(struct rank *rank);
    int steps;
} programs[] = {{"halo", halo, 10000},          {"jacobi", jacobi, 500},
                {"gradients", gradients, 2000}, {"transpose", transpose, 200},
                {"sweep", sweep, 400},          {"particles", particles, 300},
                {"training", training, 300},    {"matvec", matvec, 2000}};

static double time_of(const struct program *program, int steps, struct rank *rank)
{
    for (int at = 0; at < DOUBLES && steps > 100; at++)
        rank->one[at] = rank->other[at] = 1;
    program->step(rank);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int step = 0; step < steps; step++)
        program->step(rank);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

int main(int argc, char **argv)
{
    struct rank rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank.me);
    MPI_Comm_size(WORLD, &rank.size);
    rank.left = (rank.me + rank.size - 1) % rank.size;
    rank.right = (rank.me + 1) % rank.size;
    rank.one = calloc(DOUBLES, sizeof(double));
    rank.other = calloc(DOUBLES, sizeof(double));
    for (int word = 2; word < argc; word++)
        for (size_t index = 0; index < sizeof programs / sizeof *programs; index++) {
            if (strcmp(argv[word], programs[index].name) != 0)
                continue;
            int steps = (int)(programs[index].steps * strtol(argv[1], NULL, 10) / 100);
            double seconds = time_of(&programs[index], steps, &rank);
            if (rank.me == 0)
                printf("%s %.9f\n", argv[word], seconds);
        }
    free(rank.one);
    free(rank.other);
    return MPI_Finalize();
}
