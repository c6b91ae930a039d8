/* For gdb to look at, with debuggee_other.c. An argument makes it go wrong. */
#include <shmem.h>
#include <string.h>

void set_other(int value);

int mine;
static int flag;

static void checkpoint(int argument)
{
    flag = argument - mine; /* checkpoint */
}

int main(int argc, char **argv)
{
    shmem_init();
    int me = shmem_my_pe();
    mine = 100 + me;
    set_other(200 + me);
    shmem_barrier_all();
    checkpoint(mine);
    shmem_barrier_all();
    if (argc > 1 && strcmp(argv[1], "bad-pe") == 0 && me == 2)
        shmem_int_p(&flag, 1, 99); /* bad-pe */
    if (argc > 1 && strcmp(argv[1], "deadlock") == 0 && me != 3)
        shmem_int_wait_until(&flag, SHMEM_CMP_EQ, 1); /* deadlock */
    else if (argc > 1 && strcmp(argv[1], "deadlock") == 0)
        return 0;
    shmem_finalize();
    return 0;
}
