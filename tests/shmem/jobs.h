/* OpenSHMEM jobs inside the test's process, without the same lines around each. */
#pragma once

#include "tests/support/harness.h"

#include <shmem.h>

typedef void pe_body(int me, int npes);

static inline int run_initialized(void *body)
{
    shmem_init();
    (**(pe_body **)body)(shmem_my_pe(), shmem_n_pes());
    shmem_finalize();
    return 0;
}

static inline struct result run_shmem(int npes, pe_body *body)
{
    return run_pes(npes, run_initialized, &body);
}

/* One PE; a pair; a small group, which takes the engine's shortcut; and a larger one. */
static inline void run_at_every_size(pe_body *body)
{
    static const int sizes[] = {1, 2, 5, 12};
    for (size_t index = 0; index < COUNT_OF(sizes); index++)
        assert_clean(run_shmem(sizes[index], body));
}

/* A test case whose body runs on each PE of jobs of every size. */
#define PE_TEST(name)                   \
    static pe_body name##_body;         \
    TEST(name)                          \
    {                                   \
        run_at_every_size(name##_body); \
    }                                   \
    static void name##_body(int me __attribute__((unused)), int npes __attribute__((unused)))

/* One whose body makes a mistake on 3 PEs, and on 12, and must get that finding. */
#define MISTAKE(name, kind, text)                               \
    static pe_body name##_body;                                 \
    TEST(name)                                                  \
    {                                                           \
        assert_finding(run_shmem(3, name##_body), kind, text);  \
        assert_finding(run_shmem(12, name##_body), kind, text); \
    }                                                           \
    static void name##_body(int me __attribute__((unused)), int npes __attribute__((unused)))

static inline long *new_sync_array(void)
{
    long *sync = shmem_malloc(SHMEM_SYNC_SIZE * sizeof *sync);
    for (int index = 0; index < SHMEM_SYNC_SIZE; index++)
        sync[index] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    return sync;
}
