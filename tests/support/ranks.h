/* In-process MPI jobs. A body runs between MPI_Init_thread and MPI_Finalize. */
#pragma once

#include "tests/support/harness.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

/* The calling PE's, in MPI_COMM_WORLD. */
extern _Thread_local int rank, size;

struct result run_ranks(int npes, void (*body)(void));
/* With a SHMEMU_ variable, such as "SHMEMU_CHECK", set for the job. */
struct result run_ranks_with(const char *variable, const char *value, int npes, void (*body)(void));

/* Asserts success, and no finding but of handles that are not freed. */
void assert_only_leaks(struct result result);

/* Asserts that the body runs cleanly by default, under --check, on a machine and under --chaos. The
 * variable CHAOS_SEEDS sets how many seeds. */
void assert_portable(int npes, void (*body)(void));

#define TEST_ON_RANKS(name, assertion) \
    static void name##_body(void);     \
    TEST(name)                         \
    {                                  \
        assertion;                     \
    }                                  \
    static void name##_body(void)

/* Each defines a test case by its body. The first is for programs that the standard guarantees. */
#define PORTABLE_TEST(name, npes) TEST_ON_RANKS(name, assert_portable(npes, name##_body))
#define RANKS_TEST(name, npes) TEST_ON_RANKS(name, assert_clean(run_ranks(npes, name##_body)))
#define FINDING_TEST(name, npes, kind, part) \
    TEST_ON_RANKS(name, assert_finding(run_ranks(npes, name##_body), kind, part))

/* Errors on MPI_COMM_WORLD, and on what is made from it, are returned from now on. */
void return_errors(void);

MPI_Datatype committed(MPI_Datatype type);

int count_in(const MPI_Status *status, MPI_Datatype type);

/* A number from `low` to `high`, both included. */
int random_between(uint64_t *seed, int low, int high);
