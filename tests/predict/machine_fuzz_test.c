/* Machine files with values at their edges, and slips of the finger. Each is refused by its name,
 * or a job that uses all of it gives the right answer in a finite time. */
#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 150, ROOM = 1024, NPES = 4, LONGS = 4096 };

/* Polling takes real time in proportion to the modelled time, which may be hours here. */
enum { TRIES = 100 };

static const char *const times[] = {"0", "1e-30 s", "1 ns", "0.1us", "2 µs", "3 ms", "1000 s"};
static const char *const rates[] = {"1 kB/s", "1 GB/s", "100 Gbit/s", "15GB/s", "1e24 B/s"};
static const char *const sizes[] = {"0", "1", "8", "4K", "1 TiB"};
static const char *const counts[] = {"1", "2", "3", "32768"};
static const char *const factors[] = {"0.001", "1", "2x", "1e6"};
static const char *const answers[] = {"yes", "no"};

#define SETTING(name, values)          \
    {                                  \
        name, values, COUNT_OF(values) \
    }

static const struct {
    const char *name;
    const char *const *values;
    size_t value_count;
} settings[] = {
    SETTING("latency", times),
    SETTING("bandwidth", rates),
    SETTING("cores per node", counts),
    SETTING("cpu speed", factors),
    SETTING("test time", times),
    SETTING("block time", times),
    SETTING("reduction rate", rates),
    SETTING("two way bandwidth", rates),
    SETTING("send overhead", times),
    SETTING("receive overhead", times),
    SETTING("gap", times),
    SETTING("atomic time", times),
    SETTING("eager limit", sizes),
    SETTING("overlap", answers),
    SETTING("time for 8", times),
    SETTING("time for 9", times),
    SETTING("time for 32K", times),
    SETTING("time for 1T", times),
};

static void write_section(FILE *out, bool is_network, uint64_t *seed)
{
    enum { REQUIRED = 2 };
    fputs(is_network ? "[between nodes]\n" : "[within a node]\r\n", out);
    for (size_t index = 0; index < COUNT_OF(settings); index++)
        if ((is_network && index < REQUIRED) || random_below(seed, 5) == 0)
            fprintf(out, "%s = %s\n", settings[index].name,
                    settings[index].values[random_below(seed, settings[index].value_count)]);
}

static void draw_machine(char text[ROOM], uint64_t *seed)
{
    FILE *out = fmemopen(text, ROOM, "w");
    write_section(out, true, seed);
    write_section(out, false, seed);
    fclose(out);
    while (random_below(seed, 3) == 0)
        mistype(text, "019.-eE=:#[] \t\r\n%", seed);
}

static int use_everything(void *unused)
{
    MPI_Init(NULL, NULL);
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % NPES, is_done = 0;
    long *cells = shmem_calloc(LONGS, sizeof *cells), *own = calloc(LONGS, sizeof *own);
    double start = MPI_Wtime();
    own[0] = 1;
    shmem_long_iput(cells + 2, own, 2, 1, LONGS / 4, next);
    shmem_long_atomic_add(cells, 1, next);
    for (int tries = 0; tries < TRIES && !shmem_long_test(cells, SHMEM_CMP_EQ, 1); tries++)
        continue;
    shmem_long_wait_until(cells, SHMEM_CMP_EQ, 1);
    shmem_barrier_all();
    EXPECT(shmem_long_g(cells + 2, next) == 1);
    shmem_barrier_all();

    MPI_Request request;
    MPI_Isend(own, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    MPI_Recv(cells, LONGS, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int tries = 0; tries < TRIES && !is_done; tries++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(cells, own, LONGS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    double time = MPI_Wtime() - start;
    EXPECT(own[0] == NPES && own[2] == 0 && time >= 0 && time < 1e12);
    free(own);
    shmem_finalize();
    MPI_Finalize();
    return unused != NULL;
}

TEST(a_machine_is_refused_or_runs_a_job)
{
    const char *path = case_text("%s/machine", scratch_folder());
    setenv("SHMEMU_MACHINE", path, true);
    uint64_t rounds = fuzz_rounds(ROUNDS), refusals = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        char text[ROOM];
        draw_machine(text, &(uint64_t){round});
        write_scratch_file("machine", text, strlen(text));
        harness_begin_step(case_text("round %d", (int)round));
        struct result result = run_pes(NPES, use_everything, NULL);
        bool is_refused = result.status == 2 && strstr(result.err, path);
        if (!is_refused &&
            (result.status || strstr(result.err, "nan") || strstr(result.err, "inf")))
            fail_msg("round %d ends with %d:\n%s\n%s", (int)round, result.status, result.err, text);
        refusals += is_refused;
    }
    assert_in_range(refusals, rounds / 10, rounds - rounds / 10);
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(a_machine_is_refused_or_runs_a_job)};
    return RUN_CASES(cases);
}
