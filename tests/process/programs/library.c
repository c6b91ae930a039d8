/* A library with state of its own, which also reaches into the program that uses it. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

extern int program_number;
int library_total = 100;
static int *where = &library_total;

int library_add(void);

__attribute__((constructor)) static void construct(void)
{
    printf("library begins at %d\n", (*where)++);
}

__attribute__((destructor)) static void destruct(void)
{
    fprintf(stdout, "library ends at %d\n", *where);
}

int library_add(void)
{
    srand(1);
    shmem_barrier_all();
    *where += program_number + shmem_my_pe();
    return rand();
}
