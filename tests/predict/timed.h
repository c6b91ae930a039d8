/* In-process jobs of both APIs on round.machine, with no compute time. All times are nanoseconds.
 */
#pragma once

#include "core/job/model.h"
#include "tests/support/ranks.h"

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

/* PE 0's neighbour on its node, and the first PE of the next. A byte between nodes takes 1. */
enum { NEAR = 1, FAR = 2 };
enum { LATENCY = 2000, SENDING = 100, RECEIVING = 200, ATOMIC = 500, TEST_TIME = 50, BLOCK = 10 };
enum { NEAR_LATENCY = 500, EAGER = 1000, MEMORY = 1 << 17 };

static _Thread_local char *memory; /* symmetric, and zero at first */
static _Thread_local long *words;  /* the same bytes */
static _Thread_local uint64_t origin;
static void (*timed_body)(void);

static inline long elapsed(void)
{
    return (long)(model_now() - origin);
}

static inline void work(long nanoseconds)
{
    if (nanoseconds)
        active_model->sleep((uint64_t)nanoseconds, false);
}

/* All PEs go on at one and the same time, from which elapsed counts. */
static inline void start_together(void)
{
    enum { PERIOD = 10000000 };
    long next = (long)(model_now() / PERIOD + 2) * PERIOD;
    MPI_Allreduce(MPI_IN_PLACE, &next, 1, MPI_LONG, MPI_MAX, WORLD);
    origin = (uint64_t)next;
    work(-elapsed());
}

#define EXPECT_ELAPSED(expected) expect_elapsed(expected, __FILE__, __LINE__)

static inline void expect_elapsed(long expected, const char *file, int line)
{
    char text[100];
    snprintf(text, sizeof text, "PE %d took %ld ns, not %ld", rank, elapsed(), expected);
    if (labs(elapsed() - expected) > 1)
        expectation_failed(text, file, line);
}

static inline void run_timed_body(void)
{
    shmem_init();
    words = shmem_calloc(MEMORY, 1);
    memory = (char *)words;
    start_together();
    timed_body();
    start_together();
    shmem_free(memory);
    shmem_finalize();
}

static inline struct result run_on(const char *machine, int npes, void (*body)(void))
{
    timed_body = body;
    setenv("SHMEMU_NO_COMPUTE", "1", true);
    struct result result = run_ranks_with("SHMEMU_MACHINE", machine, npes, run_timed_body);
    unsetenv("SHMEMU_NO_COMPUTE");
    return result;
}

/* round.machine, with more settings between nodes. */
static inline const char *round_machine_with(const char *settings)
{
    const char *path = case_text("%s/machine", scratch_folder());
    FILE *in = fopen("tests/predict/round.machine", "r"), *out = fopen(path, "w");
    for (int byte; (byte = fgetc(in)) != EOF;)
        fputc(byte, out);
    fprintf(out, "[between nodes]\n%s\n", settings);
    fclose(in);
    fclose(out);
    return path;
}

#define TIMED_TEST_WITH(name, npes, settings) \
    TEST_ON_RANKS(name, assert_status(run_on(round_machine_with(settings), npes, name##_body), 0))
#define TIMED_TEST(name, npes) TIMED_TEST_WITH(name, npes, "")
