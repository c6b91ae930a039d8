/* Only PE 0 allocates the array that all of them fill.
 *
 * Run:     oshrun -np 4
 * Reports: error[crash]
 * Status:  139
 */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

static int *volatile samples;

static void fill(int count)
{
    for (int index = 0; index < count; index++)
        samples[index] = index; /* reported */
}

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0)
        samples = malloc(100 * sizeof *samples);
    fill(100); /* reported */
    printf("%d\n", samples[99]);
    shmem_finalize();
    return 0;
}
