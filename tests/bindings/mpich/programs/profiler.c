/* A tool that wraps one routine by its PMPI_ name, and another by dlsym. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends += comm == MPI_COMM_SELF;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Finalize(void)
{
    int (*size_of)(MPI_Comm, int *) = (int (*)(MPI_Comm, int *))dlsym(RTLD_NEXT, "MPI_Comm_size");
    int size = 0;
    size_of(MPI_COMM_WORLD, &size);
    printf("%d sends on one of %d\n", sends, size);
    return PMPI_Finalize();
}
