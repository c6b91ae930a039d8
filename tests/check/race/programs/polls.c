/* Two PEs hand data back and forth, and each polls for its turn in a loop of its own. */
#include <sched.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 20 };

static long data[4];
uint64_t turn;
static const char *way;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void await(uint64_t value)
{
    if (is("c_atomic"))
        while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) < value)
            continue;
    else if (is("plain"))
        while (turn < value)
            sched_yield();
    else
        while (*(volatile uint64_t *)&turn < value) /* poll */
            continue;
}

static void hand_over(uint64_t value, int pe)
{
    long values[4] = {(is("get") ? shmem_long_g(data, 1 - pe) : data[0]) + 1};
    if (is("signal")) {
        shmem_long_put_signal(data, values, 4, &turn, value, SHMEM_SIGNAL_SET, pe);
        return;
    }
    shmem_long_put(data, values, 4, pe);
    if (!is("unfenced"))
        shmem_fence();
    if (is("put"))
        shmem_uint64_p(&turn, value, pe);
    else if (is("store"))
        *(volatile uint64_t *)shmem_ptr(&turn, pe) = value;
    else
        shmem_uint64_atomic_set(&turn, value, pe);
}

static void compute(void)
{
    double sum = 1;
    while (sum < 1e8)
        sum += 1;
    data[1] = (long)sum;
}

int main(int argc, char **argv)
{
    way = argv[argc - 1];
    shmem_init();
    int me = shmem_my_pe();
    if (is("compute"))
        compute();
    int stride = is("alone") ? 1 : 2;
    for (uint64_t step = (uint64_t)me; step < ROUNDS && !is("compute"); step += (uint64_t)stride) {
        await(step);
        hand_over(step + 1, (me + 1) % stride);
    }
    shmem_barrier_all();
    if (me == 0)
        printf("%ld\n", data[0]);
    shmem_finalize();
}
