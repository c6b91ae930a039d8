/* Nanoseconds for each of some cheap calls, where the cost of tracing shows most. bench/trace runs
 * it with and without. */
#include <shmem.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 200000, ROUNDS = 5, SLOTS = 1024 };

static long slots[SLOTS];
static long *block;

static void get_global(int call)
{
    shmem_long_g(&slots[call % SLOTS], 1);
}

static void put_heap(int call)
{
    shmem_long_p(&block[call % SLOTS], call, 1);
}

static void fetch_add(int call)
{
    shmem_long_atomic_fetch_add(&slots[0], call, 1);
}

static void get_strided(int call)
{
    long column[8];
    shmem_long_iget(column, &slots[call % 8], 1, 8, 8, 1);
}

static void quiet(int call)
{
    (void)call;
    shmem_quiet();
}

static double nanoseconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, void (*make_call)(int))
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        for (int call = 0; call < CALLS; call++)
            make_call(call);
        double each = (nanoseconds() - start) / CALLS;
        best = round == 0 || each < best ? each : best;
    }
    printf("%s %.1f\n", name, best);
}

int main(void)
{
    shmem_init();
    block = shmem_malloc(sizeof slots);
    if (shmem_my_pe() == 0) {
        measure("g_global", get_global);
        measure("p_heap", put_heap);
        measure("fetch_add", fetch_add);
        measure("iget_8", get_strided);
        measure("quiet", quiet);
    }
    shmem_finalize();
    return 0;
}
