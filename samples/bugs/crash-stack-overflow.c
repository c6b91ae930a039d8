/* A local array is far larger than a stack.
 *
 * Run:     oshrun -np 4
 * Reports: error[crash]
 * Status:  139
 */
#include <shmem.h>
#include <stdio.h>

__attribute__((noinline)) static double corner(void)
{
    volatile double grid[20000][20000];
    grid[0][0] = shmem_my_pe();
    return grid[0][0];
}

int main(void)
{
    shmem_init();
    printf("%g\n", corner()); /* reported */
    shmem_finalize();
    return 0;
}
