#include <shmem.h>
#include <stdio.h>

extern int library_total;
int library_add(void);

int program_number;

/* The program's own definition wins over ours, and over libc's. */
int rand(void);
int rand(void)
{
    return program_number;
}

int main(void)
{
    shmem_init();
    program_number = 10 * shmem_my_pe(); /* the breakpoint follows */
    int result = library_add();
    shmem_barrier_all();
    fprintf(stdout, "%d %d\n", library_total, result);
    shmem_finalize();
    return 0;
}
