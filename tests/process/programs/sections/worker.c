/* Ranks 1 and 2 of a job with manager.c. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int workers_rank, workers_cell;

static void print_environment(void)
{
    static const char *const keys[] = {"command", "argv", "maxprocs"};
    for (size_t index = 0; index < sizeof keys / sizeof *keys; index++) {
        char value[MPI_MAX_INFO_VAL] = "";
        int size = sizeof value, is_set;
        MPI_Info_get_string(MPI_INFO_ENV, keys[index], &size, value, &is_set);
        printf("%s;", value);
    }
    puts("");
}

static void race(void)
{
    MPI_Win window;
    MPI_Win_create(&workers_cell, sizeof workers_cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    workers_cell = 1;
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static int use_openshmem(const char *word)
{
    shmem_init();
    workers_cell = (unsigned char)*word;
    shmem_barrier_all();
    printf("%c\n", shmem_int_g(&workers_cell, 1 - shmem_my_pe()));
    shmem_finalize();
    return 0;
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "shmem"))
        return use_openshmem(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &workers_rank);
    if (!strcmp(argv[1], "info"))
        print_environment();
    if (!strcmp(argv[1], "race"))
        race();
    if (!strcmp(argv[1], "crash"))
        abort();
    if (!strcmp(argv[1], "deadlock"))
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&workers_rank, strcmp(argv[1], "overrun") ? 1 : 9, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
