/* Whole programs for nodes_test.c, chosen by the first argument. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PES = 16 };

static int me, npes, data;

static int nodes(void)
{
    MPI_Comm node;
    int rank, size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);

    static char names[MOST_PES][MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(names[me], &(int){0});
    shmem_barrier_all();
    char has_pointer[MOST_PES + 1] = "", has_my_name[MOST_PES + 1] = "";
    for (int pe = 0; pe < npes; pe++) {
        char name[MPI_MAX_PROCESSOR_NAME];
        shmem_getmem(name, names[pe], sizeof name, pe);
        has_my_name[pe] = strcmp(name, names[me]) == 0 ? '1' : '0';
        has_pointer[pe] = shmem_ptr(&data, pe) ? '1' : '0';
        if (shmem_team_ptr(SHMEM_TEAM_WORLD, &data, pe) != shmem_ptr(&data, pe) ||
            !shmem_addr_accessible(&data, pe))
            return 3;
    }
    printf("%d of %d, %d of %d, pointers %s, names %s\n", shmem_team_my_pe(SHMEM_TEAM_SHARED),
           shmem_team_n_pes(SHMEM_TEAM_SHARED), rank, size, has_pointer, has_my_name);
    return 0;
}

/* The put lacks a quiet. */
static int shortcut(void)
{
    int next = (me + 1) % npes, *direct = shmem_ptr(&data, next);
    if (direct)
        *direct = 1;
    else
        shmem_int_p(&data, 1, next);
    MPI_Barrier(MPI_COMM_WORLD);
    return data ? 0 : 3;
}

static int wildcard(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    for (int sender = 1; sender < npes; sender++) {
        if (me == sender)
            MPI_Isend(&me, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int left = npes - 1; me == 0 && left; left--) {
        MPI_Recv(&data, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf(left > 1 ? "%d" : "%d\n", data);
    }
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    int status = strcmp(argv[1], "nodes") == 0      ? nodes()
                 : strcmp(argv[1], "shortcut") == 0 ? shortcut()
                                                    : wildcard();
    shmem_finalize();
    MPI_Finalize();
    return status;
}
