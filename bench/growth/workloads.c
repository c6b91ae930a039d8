/* `workloads NAME N` runs one. With no arguments it lists them: name, usual size, grows_pes. */
#include "workloads.h"

#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int me, pes;

void *array_of(int count, size_t size)
{
    void *array = calloc((size_t)count + 1, size);
    if (!array)
        abort();
    return array;
}

static int run(const struct workload *workload, int n)
{
    MPI_Init(NULL, NULL);
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    workload->run(n);
    shmem_finalize();
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    const struct workload *tables[] = {mpi_object_workloads, mpi_request_workloads, shmem_workloads,
                                       NULL};
    for (const struct workload **table = tables; *table; table++)
        for (const struct workload *row = *table; row->name; row++)
            if (argc == 1)
                printf("%s %d %d\n", row->name, row->usual_size, row->grows_pes);
            else if (argc == 3 && strcmp(argv[1], row->name) == 0)
                return run(row, (int)strtol(argv[2], NULL, 10));
    return argc != 1;
}
