/* What the machine allows any library: prints "limit nanoseconds" for the steps that the rows of
 * shmem_bench.c are made of. Build it with a plain compiler and -pthread; it needs two cores. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 20000000, TRIPS = 200000, YIELDS = 20000 };

static struct {
    _Alignas(128) _Atomic long value;
} flags[2];
static volatile int sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* libc's shortest function, through a pointer that the compiler cannot see through. */
static double library_call(void)
{
    int *(*volatile shortest)(void) = __errno_location;
    double start = now();
    for (long call = 0; call < CALLS; call++)
        sink = *shortest();
    return (now() - start) / CALLS;
}

static void await(int side, long trip)
{
    while (flags[side].value != trip)
#ifdef __x86_64__
        __builtin_ia32_pause()
#endif
            ;
}

static void *rally(void *serves)
{
    for (long trip = 1; trip <= TRIPS; trip++) {
        if (!serves)
            await(1, trip);
        flags[serves != NULL].value = trip;
        if (serves)
            await(0, trip);
    }
    return NULL;
}

static void *keep_yielding(void *unused)
{
    for (int turn = 0; turn < YIELDS; turn++)
        sched_yield();
    return unused;
}

static double on_two_threads(void *(*work)(void *))
{
    pthread_t other;
    double start = now();
    pthread_create(&other, NULL, work, NULL);
    work(&other);
    pthread_join(other, NULL);
    return now() - start;
}

int main(void)
{
    printf("library_call %.1f\n", library_call());
    printf("flag_there_and_back %.0f\n", on_two_threads(rally) / TRIPS);

    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET((size_t)sched_getcpu(), &one_core);
    sched_setaffinity(0, sizeof one_core, &one_core);
    printf("thread_switch %.0f\n", on_two_threads(keep_yielding) / (2 * YIELDS));
    return 0;
}
