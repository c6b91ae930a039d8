/* Hands the library an address that is not symmetric, or not a block. The argument says which. */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct particle {
    char tag;
    long position[3];
};

static struct particle grid[4][5]; /* grid */
static const long constants[4] = {1, 2, 3, 4};
static _Thread_local long own;
static long *on_stack;

static inline __attribute__((always_inline)) void store(long *address)
{
    shmem_long_p(address, 1, 0); /* store */
}

int main(int argc, char **argv)
{
    long local[6]; /* local */
    shmem_init();
    on_stack = local;
    long *block = shmem_malloc(10 * sizeof *block); /* block */
    const struct {
        const char *name;
        void *address;
    } choices[] = {
        {"stack", &local[2]},
        {"other-stack", (void *)shmem_ulong_g((unsigned long *)&on_stack, 0)},
        {"pointer", (void *)&block},
        {"malloc", malloc(64)},
        {"thread-local", &own},
        {"constant", (void *)&constants[1]},
        {"literal", "some text"},
        {"library", &timezone},
        {"null", NULL},
        {"wild", (void *)0x123456789000},
        {"other-global", shmem_ptr(&grid[2][3].position[1], 0)},
        {"other-block", shmem_ptr(&block[5], 0)},
    };
    for (size_t index = 0; argc > 1 && index < sizeof choices / sizeof *choices; index++)
        if (shmem_my_pe() == 1 && strcmp(argv[1], choices[index].name) == 0)
            store(choices[index].address); /* inlined */
    shmem_finalize();
    return 0;
}
