/* Times the rows that the arguments name, or all, and prints "row nanoseconds-per-call". After
 * --limits it also prints the limit's nanoseconds and the row's time over the limit's. A row and
 * its limit take turns in short batches, so that whatever slows the machine falls on both. Each
 * figure is a median. */
#pragma once

#include "limits.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void loop(long calls);

struct row {
    const char *name;
    loop *run, *limit;
    enum { ON_PE_0, ON_ALL } who;
    ptrdiff_t amount, second_amount;
};

static const struct row *current;

#define LOOP(name, ...)                        \
    static void name(long calls)               \
    {                                          \
        for (long i = 0; i < calls; i++) {     \
            __VA_ARGS__;                       \
            __asm__ volatile("" ::: "memory"); \
        }                                      \
    }

/* Each benchmark has these. */
static double value_of_pe_0(double value); /* also a barrier */
static void clear_results(void);
static bool results_are_right(void);

enum { BATCHES = 15 };
static const double BATCH_SECONDS = 0.004;

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double seconds_for(loop *run, long calls)
{
    if (run == current->limit)
        bare_spread();
    value_of_pe_0(0);
    double start = now();
    if (current->who == ON_ALL || bare.me == 0)
        run(calls);
    double seconds = now() - start;
    if (run == current->limit)
        bare_release();
    return value_of_pe_0(seconds);
}

static inline int ascending(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static inline double median(double values[BATCHES])
{
    qsort(values, BATCHES, sizeof *values, ascending);
    return values[BATCHES / 2];
}

/* A fast wrong answer is no result. */
static inline bool measure(bool with_limit)
{
    double times[BATCHES], limits[BATCHES] = {0}, ratios[BATCHES] = {0};
    long calls = 1;
    clear_results();
    /* Twice, since one batch may have been held up. */
    for (int long_batches = 0; long_batches < 2;)
        if (seconds_for(current->run, calls) < BATCH_SECONDS)
            calls *= 2;
        else
            long_batches++;
    for (int batch = 0; batch < BATCHES; batch++) {
        if (with_limit)
            limits[batch] = 1e9 * seconds_for(current->limit, calls) / (double)calls;
        times[batch] = 1e9 * seconds_for(current->run, calls) / (double)calls;
        if (with_limit)
            ratios[batch] = times[batch] / limits[batch];
    }
    if (!results_are_right()) {
        fprintf(stderr, "%s: wrong result on PE %d\n", current->name, bare.me);
        return false;
    }
    if (bare.me == 0 && with_limit)
        printf("%-12s %12.1f %12.1f %6.2f\n", current->name, median(times), median(limits),
               median(ratios));
    else if (bare.me == 0)
        printf("%-12s %12.1f\n", current->name, median(times));
    fflush(stdout);
    return true;
}

/* The rows end with one that has no name. */
static inline bool measure_rows(const struct row *rows, char **arguments)
{
    bool with_limits = *arguments && strcmp(*arguments, "--limits") == 0;
    arguments += with_limits;
    if (bare.pes % LIMIT_CORES) {
        fputs("needs an even number of PEs\n", stderr);
        return false;
    }
    for (current = rows; current->name; current++) {
        bool is_wanted = !*arguments;
        for (char **argument = arguments; *argument; argument++)
            is_wanted |= strcmp(current->name, *argument) == 0;
        if (is_wanted && !measure(with_limits))
            return false;
    }
    return true;
}
