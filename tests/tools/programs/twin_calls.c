/* Calls that an optimizer would like to merge. The argument picks one; it prints its line, and then
 * names a PE that does not exist. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

#define NEXT_LINE_IS_WRONG() printf("twin_calls.c:%d ", __LINE__ + 1)

static int target;

static __attribute__((noinline)) void first_twin(void)
{
    shmem_int_p(&target, 1, 99);
}
enum { FIRST_TWIN_LINE = __LINE__ - 2 };

static __attribute__((noinline)) void second_twin(void)
{
    shmem_int_p(&target, 1, 99);
}
enum { SECOND_TWIN_LINE = __LINE__ - 2 };

static __attribute__((noinline)) void twin_branches(int choice)
{
    if (choice) {
        NEXT_LINE_IS_WRONG();
        shmem_int_p(&target, 1, 99);
    } else {
        NEXT_LINE_IS_WRONG();
        shmem_int_p(&target, 1, 99);
    }
}

int main(int argc, char **argv)
{
    int choice = (int)strtol(argv[argc - 1], NULL, 10);
    shmem_init();
    if (choice < 2)
        twin_branches(choice);
    printf("twin_calls.c:%d ", choice == 2 ? FIRST_TWIN_LINE : SECOND_TWIN_LINE);
    if (choice == 2)
        first_twin();
    second_twin();
    return 0;
}
