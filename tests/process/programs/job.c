/* What only a job of several PEs shows: threads, size, and the tools. */
#define _GNU_SOURCE
#include "scenario.h"

#include <assert.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static const char *argument;
static long counter;
#ifndef UNTOUCHED_SIZE
#define UNTOUCHED_SIZE 4096
#endif
static char untouched[UNTOUCHED_SIZE];

static void *count_for_ever(void *naps)
{
    for (;;) {
        __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
        free(strdup("a lock that others need"));
        if (naps)
            usleep(100);
    }
}

static int is_exiting;

static void say_exiting(void)
{
    shmem_int_atomic_set(&is_exiting, 1, 0);
}

/* PE 1 exits with its threads at work. Its memory stays readable, and must come to rest. */
static void orphans(void)
{
    if (me == 1) {
        for (intptr_t naps = 0; naps < 2; naps++)
            pthread_create(&(pthread_t){0}, NULL, count_for_ever, (void *)naps);
        while (!__atomic_load_n(&counter, __ATOMIC_SEQ_CST))
            usleep(100);
        atexit(say_exiting);
        exit(0);
    }
    shmem_int_wait_until(&is_exiting, SHMEM_CMP_EQ, 1);
    for (long last = -1; last != shmem_long_atomic_fetch(&counter, 1); usleep(50000))
        last = shmem_long_atomic_fetch(&counter, 1);
    exit(0);
}

static void *spend_time(void *unused)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        continue;
    return unused;
}

static void identity(void)
{
    pthread_t thread;
    if (me == 1 && pthread_create(&thread, NULL, spend_time, NULL) == 0)
        pthread_join(thread, NULL);
    counter = getpid();
    shmem_barrier_all();
    assert((clock() >= CLOCKS_PER_SEC / 10) == (me == 1));
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        assert((shmem_long_g(&counter, pe) == getpid()) == (pe == me));
}

static void deep_stack(void)
{
    volatile char frame[(size_t)atoi(argument) << 10];
    frame[0] = frame[sizeof frame - 1] = 1;
    assert(frame[0]);
}

/* As CPython works it out. */
static size_t room_on_stack(void)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size, guard;
    assert(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_getguardsize(&attributes, &guard);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)&size - ((uintptr_t)lowest + guard);
}

static void raised_stack(void)
{
    struct rlimit limit;
    assert(room_on_stack() > 15 << 19 && room_on_stack() < 9 << 20);
    assert(getrlimit(RLIMIT_STACK, &limit) == 0);
    for (rlim_t mebibytes = 16; mebibytes <= 64; mebibytes *= 2)
        assert(setrlimit(RLIMIT_STACK, &(struct rlimit){mebibytes << 20, limit.rlim_max}) == 0);
    assert(room_on_stack() > 63 << 20 && room_on_stack() < 65 << 20);
    deep_stack();
}

static void idle(void)
{
    char line[128];
    untouched[me] = untouched[sizeof untouched / 2] = 1;
    shmem_barrier_all();
    FILE *file = me ? NULL : fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", 4) == 0)
            printf("%d\n", atoi(line + 4));
    assert(shmem_char_g(&untouched[0], 0) == 1);
}

static void count(void)
{
    printf("%d\n", shmem_n_pes());
}

static void unwinding(void)
{
    void *frames[16];
    assert(backtrace(frames, 16) > 3);
}

static void critical(void)
{
#pragma omp critical
    shmem_barrier_all();
}

static void lookup(void)
{
    int (*found)(void) = (int (*)(void))dlsym(RTLD_NEXT, "shmem_my_pe");
    assert(found() == me);
    found = (int (*)(void))dlsym(RTLD_DEFAULT, "getpid");
    assert(found() == getpid());
    assert(!dlsym(RTLD_NEXT, "nothing") && dlerror());
}

static void command(void)
{
    assert(me || system(argument) == 0);
}

static void overflow(void)
{
    static int numbers[4];
    printf("unfinished");
    shmem_barrier_all();
    if (me == 2)
        numbers[atoi(argument)] = 1; /* the overflow */
    counter = numbers[0];
}

static void keeps_memory(void)
{
    static void *volatile kept;
    kept = malloc(100);
    pthread_t thread;
    if (pthread_create(&thread, NULL, spend_time, NULL) == 0)
        pthread_join(thread, NULL);
    printf("%d\n", kept != NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(orphans),
                                                SCENARIO(identity),
                                                SCENARIO(deep_stack),
                                                SCENARIO(raised_stack),
                                                SCENARIO(idle),
                                                SCENARIO(count),
                                                SCENARIO(unwinding),
                                                SCENARIO(overflow),
                                                SCENARIO(keeps_memory),
                                                SCENARIO(critical),
                                                SCENARIO(lookup),
                                                SCENARIO(command),
                                                {0}};
    argument = argc > 2 ? argv[2] : "";
    return run_scenario(scenarios, argv[1]);
}
