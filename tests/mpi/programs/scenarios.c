/* What only a whole program can show. The first argument chooses. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>

static int own_rank, barriers, foreign_calls;
static long from_the_left;

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

static void add(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    int running;
    MPI_Comm_rank(MPI_COMM_WORLD, &running);
    foreign_calls += running != own_rank;
    for (int index = 0; index < *count; index++)
        ((int *)into)[index] += ((int *)from)[index];
}

static void reduce_with_own_copy(void)
{
    static int values[10000];
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    values[0] = values[5000] = values[9999] = own_rank;
    MPI_Allreduce(MPI_IN_PLACE, values, 10000, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("sum %d, foreign calls %d, barriers %d\n", values[9999], foreign_calls, barriers);
}

static void order_puts_by_message(void)
{
    int right = (own_rank + 1) % shmem_n_pes();
    MPI_Status status;
    shmem_long_p(&from_the_left, shmem_my_pe(), right);
    shmem_quiet();
    MPI_Sendrecv(NULL, 0, MPI_INT, right, 0, NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 &status);
    puts(shmem_long_g(&from_the_left, own_rank) == status.MPI_SOURCE ? "in order" : "early");
}

int main(int argc, char **argv)
{
    int shmem_is_first = strcmp(argv[1], "shmem_first") == 0;
    if (shmem_is_first)
        shmem_init();
    MPI_Init(&argc, &argv);
    if (!shmem_is_first)
        shmem_init();
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    if (strcmp(argv[1], "reduce") == 0)
        reduce_with_own_copy();
    else if (strcmp(argv[1], "bad_rank") == 0)
        MPI_Send(&own_rank, 1, MPI_INT, -9, 0, MPI_COMM_WORLD);
    else
        order_puts_by_message();
    if (!shmem_is_first)
        shmem_finalize();
    MPI_Finalize();
    if (shmem_is_first)
        shmem_finalize();
    return 0;
}
