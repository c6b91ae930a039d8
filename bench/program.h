/* What the whole-program benchmarks share. They keep to OpenSHMEM 1.4, so that one source times
 * shmemu and its peer; they are free of races, and they check their results.
 *
 * Each prints "name nanoseconds" for its timed part, which leaves the launch out. Its one argument,
 * if given, is the number of repetitions. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#define _POSIX_C_SOURCE 200809L
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline int repetitions(int argc, char **argv, int usual)
{
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : usual;
}

/* Once all PEs are there. */
static inline double time_together(void)
{
    struct timespec now;
    shmem_barrier_all();
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Of every PE's value. */
static inline long sum_over_pes(long value)
{
    static long published;
    long sum = 0;
    published = value;
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        sum += shmem_long_g(&published, pe);
    shmem_barrier_all();
    return sum;
}

/* With more PEs than cores, one that starts its clock late misses the others' work. */
static inline double longest_over_pes(double time)
{
    static double published;
    published = time;
    shmem_barrier_all();
    for (int pe = 0; shmem_my_pe() == 0 && pe < shmem_n_pes(); pe++) {
        double other = shmem_double_g(&published, pe);
        time = other > time ? other : time;
    }
    return time;
}

/* Returns main's status. */
static inline int conclude(const char *name, double nanoseconds, long own_errors)
{
    long errors = sum_over_pes(own_errors);
    nanoseconds = longest_over_pes(nanoseconds);
    if (shmem_my_pe() == 0 && errors)
        fprintf(stderr, "%s: %ld wrong results\n", name, errors);
    else if (shmem_my_pe() == 0)
        printf("%s %.0f\n", name, nanoseconds);
    shmem_finalize();
    return errors != 0;
}

#endif
