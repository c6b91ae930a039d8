/* Large jobs, and jobs near a limit. Some scenarios print the figures of docs/limits.md. */
#include "../../process/programs/scenario.h"

#include <assert.h>
#include <mpi.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef BULKY
__asm__(".pushsection .debug_bulk, \"\", %progbits\n.fill 50000000, 1, 1\n.popsection");
char untouched[1 << 30];
#endif

enum { MANY = 100000 };

static long lock, counter, flag;

static void barrier(void)
{
    shmem_barrier_all();
}

static void reduction(void)
{
    static long one = 1, sum;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &one, 1);
    assert(sum == shmem_n_pes());
}

static void allocation(void)
{
    void *block = shmem_malloc(64);
    assert(block);
    shmem_free(block);
}

static void split(void)
{
    shmem_team_t evens;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (shmem_n_pes() + 1) / 2, NULL, 0, &evens);
    assert(shmem_team_my_pe(evens) == (me % 2 ? -1 : me / 2));
    shmem_team_destroy(evens);
}

static void messages(void)
{
    int npes = shmem_n_pes(), left = (me + npes - 1) % npes, got, sum;
    MPI_Comm half;
    MPI_Sendrecv(&me, 1, MPI_INT, (me + 1) % npes, 0, &got, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    assert(got == left);
    MPI_Comm_split(MPI_COMM_WORLD, me % 2, -me, &half);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, half);
    assert(sum == (npes + 1 - me % 2) / 2);
    MPI_Comm_free(&half);
}

/* Prints the kibibytes that a line of a file under /proc gives. */
static void print_size(const char *path, const char *label)
{
    char line[128];
    FILE *file = fopen(path, "r");
    assert(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            printf("%d ", atoi(line + strlen(label)));
    fclose(file);
}

/* The job's memory, and its page tables. */
static void idle(void)
{
    shmem_barrier_all();
    if (me == 0) {
        print_size("/proc/self/smaps_rollup", "Pss:");
        print_size("/proc/self/status", "VmPTE:");
        puts("KiB");
    }
    shmem_barrier_all();
}

static void everything(void)
{
    MPI_Init(NULL, NULL);
    reduction();
    split();
    messages();
    long *block = shmem_malloc(sizeof *block);
    shmem_long_p(block, me + 1, (me + 1) % shmem_n_pes());
    shmem_set_lock(&lock);
    shmem_long_p(&counter, shmem_long_g(&counter, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    assert(*block % shmem_n_pes() == me && shmem_long_g(&counter, 0) == shmem_n_pes());
    idle();
    MPI_Finalize();
}

/* Each PE polls in another way for its turn. */
static void polling(void)
{
    int npes = shmem_n_pes();
    for (long lap = 1; lap <= 30; lap++) {
        long wanted = me ? lap : lap - 1;
        while (me % 3 == 0 && !shmem_long_test(&flag, SHMEM_CMP_GE, wanted))
            ;
        while (me % 3 == 1 && shmem_long_atomic_fetch(&flag, me) < wanted)
            ;
        for (long seen = 0; me % 3 == 2 && seen < wanted;)
            shmem_long_get(&seen, &flag, 1, me);
        shmem_long_atomic_set(&flag, lap, (me + 1) % npes);
    }
}

static void many_blocks(void)
{
    long **blocks = malloc(MANY * sizeof *blocks);
    for (int index = 0; index < MANY; index++) {
        blocks[index] = shmem_malloc(sizeof(long) * (size_t)(1 + index % 9));
        shmem_long_p(blocks[index], index, (me + 1) % shmem_n_pes());
    }
    for (int step = 0; step < MANY; step++) {
        int index = step * 7 % MANY;
        shmem_barrier_all();
        assert(*blocks[index] == index);
        shmem_free(blocks[index]);
    }
    free(blocks);
}

/* They are received in the order that is worst for a list. */
static void many_messages(void)
{
    MPI_Init(NULL, NULL);
    for (int tag = 0; me == 0 && tag < MANY; tag++)
        MPI_Send(&tag, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int tag = MANY - 1, got; me == 1 && tag >= 0; tag--) {
        MPI_Recv(&got, 1, MPI_INT, tag % 2 ? 0 : MPI_ANY_SOURCE, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        assert(got == tag);
    }
    MPI_Finalize();
}

static void large_block(void)
{
    size_t size = (size_t)64 << 20;
    char *block = shmem_malloc(size);
    assert(block);
    shmem_char_p(block + size - 1, 1, (me + 1) % shmem_n_pes());
    shmem_barrier_all();
    assert(block[size - 1] == 1);
}

static void forever(void)
{
    shmem_barrier_all();
    if (me == 0) {
        puts("running");
        fflush(stdout);
        pause();
    }
}

static double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double job_cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* The share of one core that the job takes while a third of its PEs wait for a flag, a third for a
 * lock and the rest in a barrier. */
static void blocked(void)
{
    if (me == 0)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 0) {
        sleep(2);
        double before = job_cpu_seconds();
        sleep(2);
        printf("%.1f%% of a core\n", (job_cpu_seconds() - before) * 50);
        for (int pe = 1; pe < shmem_n_pes(); pe += 3)
            shmem_long_p(&flag, 1, pe);
        shmem_clear_lock(&lock);
    } else if (me % 3 == 1) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    } else if (me % 3 == 2) {
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
    }
}

static void growth(void)
{
    enum { ROUNDS = 100 };
    static const struct scenario steps[] = {SCENARIO(barrier), SCENARIO(reduction),
                                            SCENARIO(allocation), SCENARIO(split)};
    for (size_t index = 0; index < sizeof steps / sizeof *steps; index++) {
        steps[index].run();
        double start = seconds();
        for (int round = 0; round < ROUNDS; round++)
            steps[index].run();
        if (me == 0)
            printf("%s %.0f us\n", steps[index].name, (seconds() - start) * 1e6 / ROUNDS);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(idle),          SCENARIO(everything),
                                                SCENARIO(polling),       SCENARIO(many_blocks),
                                                SCENARIO(many_messages), SCENARIO(large_block),
                                                SCENARIO(forever),       SCENARIO(blocked),
                                                SCENARIO(growth),        {0}};
    return run_scenario(scenarios, argc > 1 ? argv[1] : "idle");
}
