/* For programs that run the scenario named by their first argument. With -DAS_PROCESSES one is an
 * ordinary process that plays the PE named by $PE, to show what a PE should have printed. With
 * -DWITH_MPI it is an MPI program, for any MPI to run. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef AS_PROCESSES
#define shmem_init() ((void)0)
#define shmem_finalize() ((void)0)
#define shmem_barrier_all() ((void)0)
#define shmem_my_pe() atoi(getenv("PE"))
#elif defined(WITH_MPI)
#include <mpi.h>
#define shmem_init() MPI_Init(NULL, NULL)
#define shmem_finalize() MPI_Finalize()
#define shmem_barrier_all() MPI_Barrier(MPI_COMM_WORLD)
static inline int shmem_my_pe(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}
#else
#include <shmem.h>
#endif

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name) \
    {                  \
#name, name    \
    }

static int me;

/* The list ends with an empty entry. With no name, it is printed. */
static inline int run_scenario(const struct scenario *scenarios, const char *name)
{
    for (; !name && scenarios->name; scenarios++)
        puts(scenarios->name);
    if (!name)
        return 0;
    shmem_init();
    me = shmem_my_pe();
    while (scenarios->name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    if (!scenarios->name)
        abort();
    scenarios->run();
    shmem_finalize();
    return 0;
}
