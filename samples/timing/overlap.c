/* Overlap. PE 0 works through blocks that lie on the last PE. If it fetches each block and then
 * works on it, the times add up. If the next is on its way meanwhile, only the longer one counts.
 */
#define _POSIX_C_SOURCE 200809L
#include <shmem.h>
#include <stdio.h>
#include <time.h>

enum { BLOCKS = 8, LENGTH = 1 << 17 };

static long blocks[BLOCKS][LENGTH], buffers[2][LENGTH];

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The sleep stands for 100 us of arithmetic, so that all computers give the same figures. */
static long work_on(const long *block)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return block[0] + block[LENGTH - 1];
}

static long fetch_then_work(int pe)
{
    long sum = 0;
    for (int index = 0; index < BLOCKS; index++) {
        shmem_long_get(buffers[0], blocks[index], LENGTH, pe);
        sum += work_on(buffers[0]);
    }
    return sum;
}

static long fetch_while_working(int pe)
{
    long sum = 0;
    shmem_long_get(buffers[0], blocks[0], LENGTH, pe);
    for (int index = 0; index < BLOCKS; index++) {
        if (index + 1 < BLOCKS)
            shmem_long_get_nbi(buffers[(index + 1) % 2], blocks[index + 1], LENGTH, pe);
        sum += work_on(buffers[index % 2]);
        shmem_quiet();
    }
    return sum;
}

static int is_right(const char *name, long (*sum_up)(int pe))
{
    double start = microseconds();
    long sum = sum_up(shmem_n_pes() - 1);
    printf("%-20s %6.0f us\n", name, microseconds() - start);
    return sum == (long)BLOCKS * (BLOCKS - 1);
}

int main(void)
{
    shmem_init();
    for (int index = 0; index < BLOCKS; index++)
        blocks[index][0] = blocks[index][LENGTH - 1] = index;
    shmem_barrier_all();
    int is_ok = shmem_my_pe() != 0 || (is_right("fetch, then work", fetch_then_work) &&
                                       is_right("fetch while working", fetch_while_working));
    if (shmem_my_pe() == 0)
        printf("overlap: %s\n", is_ok ? "ok" : "WRONG");
    shmem_finalize();
    return !is_ok;
}
