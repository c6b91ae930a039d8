/* Jobs for the tests of the page, which look at one call or one figure. The first argument names
 * one. A test finds a line by the word in its comment. */
#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

static int grid[4][5], wide[12][40];
static long cells[64], counter;
static int me, npes, right;

static void strides(void)
{
    int *line = shmem_malloc(400 * sizeof *line), packed[12 * 18];
    for (int column = 0; column < 3; column++)
        shmem_iget32(&grid[0][4 - column], &grid[0][column], 5, 5, 4, right); /* COLUMNS */
    shmem_int_ibget(packed, &wide[0][3], 18, 40, 18, 12, right);              /* BLOCKS */
    shmem_int_ibput(line + 18, packed, 20, 3, 3, 2, right);                   /* WRAPPED */
    shmem_int_p(line + 7, 1, right);                                          /* HEAP */
}

/* Of PE 0's many puts, only the one to the cell that PE 1 writes in the given round races. */
static void race(int rounds, int racy_round, int is_by_store)
{
    for (int round = 0; round < rounds; round++) {
        for (int cell = 0; me == 0 && cell < 8; cell++)
            shmem_long_p(&cells[cell], round, 1); /* MANY */
        int cell = round == racy_round ? 5 : 40;
        if (me == 1 && is_by_store)
            cells[cell] = round; /* STORE */
        else if (me == 1)
            shmem_long_p(&cells[cell], round, 1); /* ONE */
        shmem_barrier_all();
    }
}

static void long_run(void)
{
    for (int half = 0; half < 2; half++) {
        for (int call = 0; call < 5000; call++)
            shmem_long_atomic_inc(&counter, me); /* OFTEN */
        if (!half)
            shmem_long_g(&cells[0], right); /* MIDWAY */
    }
}

/* Each PE moves most within itself. PEs 2 and 5 send the same, and more than the rest. */
static void traffic(void)
{
    long own[64] = {0};
    shmem_long_get(own, cells, 64, me);
    shmem_long_put(cells, own, me == 2 || me == 5 ? 10 : 1, right);
}

static void messages(void)
{
    int out[6] = {0}, in[2][6], left = (me + npes - 1) % npes;
    MPI_Request requests[2];
    MPI_Irecv(in[0], 6, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests); /* ANY */
    MPI_Send(out, 1, MPI_INT, right, 7, MPI_COMM_WORLD);                                 /* SEND */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Irecv(in[1], 6, MPI_INT, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Send(out, 2, MPI_INT, left, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* WAITALL */
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Status status;
    MPI_Sendrecv(out, 3, MPI_INT, right, 8, in, 6, MPI_INT, left, 8, all, &status); /* SWAP */
}

/* On 4 PEs, each PE's share of each call is 40 bytes. */
static void collectives(void)
{
    int own[10] = {0}, all[4][10] = {0};
    void *in_place = me ? own : MPI_IN_PLACE;
    MPI_Scatter(all, 10, MPI_INT, own, 10, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Scatter(all, 10, MPI_INT, in_place, 10, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Gather(own, 10, MPI_INT, all, 10, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Gather(in_place, 10, MPI_INT, all, 10, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allgather(own, 10, MPI_INT, all, 10, MPI_INT, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, all, 10, MPI_INT, MPI_COMM_WORLD);
    MPI_Bcast(own, 10, MPI_INT, 1, MPI_COMM_WORLD);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, cells, cells + 8, 5, 1);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, cells + 16, cells + 24, 5);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    right = (me + 1) % npes;
    if (strcmp(argv[1], "strides") == 0)
        strides();
    else if (strcmp(argv[1], "race") == 0)
        race(atoi(argv[2]), atoi(argv[3]), argc > 4);
    else if (strcmp(argv[1], "long") == 0)
        long_run();
    else if (strcmp(argv[1], "traffic") == 0)
        traffic();
    else if (strcmp(argv[1], "messages") == 0)
        messages();
    else if (strcmp(argv[1], "collectives") == 0)
        collectives();
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
