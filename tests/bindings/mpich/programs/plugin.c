/* As a library, it does a whole job. As a program (-DHOST), it opens those that it is given. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int work(void);

#ifdef HOST
int main(int argc, char **argv)
{
    int (*last)(void) = NULL;
    for (int index = 1; index < argc; index++)
        last = (int (*)(void))dlsym(dlopen(argv[index], RTLD_NOW), "work");
    return last ? last() : 1;
}
#else
int work(void)
{
    int sum = 1;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d\n", sum);
    return MPI_Finalize();
}
#endif
