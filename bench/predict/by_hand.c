/* Cases whose time follows by hand, with compute time measured. Each prints "name expected
 * predicted", in seconds. It needs 64 PEs, 8 to a node, with 2 us and 10 GB/s between nodes. */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

long syscall(long number, ...);

#define WORLD MPI_COMM_WORLD
#define LATENCY 2e-6
#define BANDWIDTH 10e9

enum { PER_NODE = 8, FAR = PER_NODE, ROUNDS = 1000, LARGE = 8 << 20, MEDIUM = 1 << 20 };

static int me, npes;
static char *memory;
static long word;

/* This machine's own clock, which the model does not reach. */
static double real_cpu_seconds(void)
{
    struct timespec time;
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Returns the CPU time that it really took. */
static double work(long steps)
{
    static volatile double result;
    double start = real_cpu_seconds(), value = 1;
    for (long step = 0; step < steps; step++)
        value = value * 0.999 + 1;
    result = value;
    return result > 0 ? real_cpu_seconds() - start : 0;
}

/* Each returns the time that it should take. PE 0's counts. */

static double round_trips(void)
{
    for (int round = 0; round < ROUNDS && me == 0; round++)
        shmem_long_g(&word, FAR);
    return ROUNDS * 2 * LATENCY;
}

static double flags_back_and_forth(void)
{
    for (long round = 1; round <= ROUNDS && (me == 0 || me == FAR); round++) {
        if (me == FAR)
            shmem_long_wait_until(&word, SHMEM_CMP_EQ, round);
        shmem_long_p(&word, round, FAR - me);
        if (me == 0)
            shmem_long_wait_until(&word, SHMEM_CMP_EQ, round);
    }
    return ROUNDS * 2 * LATENCY;
}

static double messages_back_and_forth(void)
{
    for (int turn = 0; turn < 2 * ROUNDS && (me == 0 || me == FAR); turn++)
        if (turn % 2 == me / FAR)
            MPI_Send(&word, 1, MPI_LONG, FAR - me, 0, WORLD);
        else
            MPI_Recv(&word, 1, MPI_LONG, FAR - me, 0, WORLD, MPI_STATUS_IGNORE);
    return ROUNDS * 2 * LATENCY;
}

static double get_then_work(void)
{
    if (me != 0)
        return 0;
    shmem_getmem(memory, memory, LARGE, FAR);
    return 2 * LATENCY + LARGE / BANDWIDTH + work(200000);
}

static double work_during_get(void)
{
    if (me != 0)
        return 0;
    shmem_getmem_nbi(memory, memory, LARGE, FAR);
    double transfer = 2 * LATENCY + LARGE / BANDWIDTH, worked = work(200000);
    shmem_quiet();
    return transfer > worked ? transfer : worked;
}

static double many_to_one_node(void)
{
    if (me >= PER_NODE) {
        shmem_putmem_nbi(memory + (size_t)(me / PER_NODE) * MEDIUM, memory, MEDIUM, me % PER_NODE);
        shmem_quiet();
    }
    shmem_sync_all();
    return (npes - PER_NODE) * (MEDIUM / BANDWIDTH) + 2 * LATENCY;
}

static double allreduces(void)
{
    MPI_Comm leaders;
    MPI_Comm_split(WORLD, me % PER_NODE, me, &leaders);
    double sum = 0;
    for (int round = 0; round < ROUNDS && me % PER_NODE == 0; round++)
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, leaders);
    MPI_Comm_free(&leaders);
    return ROUNDS * 3 * LATENCY;
}

/* What one PE would take for all of it, divided by their number. */
static double shared_work(void)
{
    double total = work(8000000);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    return total / npes;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*run)(void);
    } cases[] = {{"gets", round_trips},
                 {"flags", flags_back_and_forth},
                 {"messages", messages_back_and_forth},
                 {"get-then-work", get_then_work},
                 {"work-during-get", work_during_get},
                 {"56-to-one-node", many_to_one_node},
                 {"allreduces", allreduces},
                 {"shared-work", shared_work}};
    MPI_Init(&argc, &argv);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    memory = shmem_malloc(LARGE);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        shmem_barrier_all();
        double start = MPI_Wtime(), expected = cases[index].run(), end = MPI_Wtime();
        if (me == 0)
            printf("%s %.9f %.9f\n", cases[index].name, expected, end - start);
    }
    shmem_finalize();
    return MPI_Finalize();
}
