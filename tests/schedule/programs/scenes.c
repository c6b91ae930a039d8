/* Whole programs for replay_test.c, chosen by the first argument. */
#include <assert.h>
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static long counter, data, flag, lock;
static int me, npes;

static __attribute__((noinline)) void report(const char *what, long value)
{
    printf("PE %d %s %ld\n", me, what, value);
}

static void chatter(void)
{
    for (int round = 0; round < 3; round++) {
        report("draws", shmem_long_atomic_fetch_inc(&counter, 0));
        shmem_long_atomic_set(&data, me, (me + 1) % npes);
        shmem_set_lock(&lock);
        report("sees", shmem_long_atomic_fetch(&data, me));
        shmem_clear_lock(&lock);
    }
}

/* Takes a different time on each run. */
static void dawdle(void)
{
    usleep((useconds_t)(getpid() % 7) * 4000);
    chatter();
}

static void missing_fence(void)
{
    if (me == 0) {
        shmem_long_p(&data, 42, 1);
        shmem_long_p(&flag, 1, 1);
    } else if (me == 1) {
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
        if (data != 42)
            exit(3);
    }
}

/* The others never stop of themselves. */
static void talk_until(void (*end)(void))
{
    for (;;) {
        long ticket = shmem_long_atomic_fetch_inc(&counter, 0);
        report("draws", ticket);
        if (ticket == 20)
            end();
    }
}

static void exit_globally(void)
{
    shmem_global_exit(5);
}

static void name_a_bad_pe(void)
{
    shmem_long_p(&data, 1, npes);
}

static void end_by_exit(void)
{
    talk_until(exit_globally);
}

static void end_by_finding(void)
{
    talk_until(name_a_bad_pe);
}

static void end_by_abort(void)
{
    talk_until(abort);
}

static void deadlock(void)
{
    shmem_long_atomic_inc(&flag, (me + 1) % npes);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 2);
}

static void poll_forever(void)
{
    if (me == 0)
        while (!shmem_long_test(&flag, SHMEM_CMP_EQ, 1))
            continue;
}

/* After its put, a PE makes no call until the answer has come. */
static void take_turns_outside(useconds_t nap)
{
    for (long round = 1; round <= 20; round++) {
        if (round % 2 == me)
            shmem_long_p(&flag, round, !me);
        while (round % 2 != me && *(volatile long *)&flag != round)
            if (nap)
                usleep(nap);
    }
}

static void spin(void)
{
    take_turns_outside(0);
}

static void nap(void)
{
    take_turns_outside(1000);
}

/* More than a pipe holds. */
static void ramble(void)
{
    for (int round = 0; round < 500; round++)
        chatter();
}

static void *send_message(void *unused)
{
    shmem_long_p(&data, 42, (me + 1) % npes);
    shmem_fence();
    shmem_long_atomic_set(&flag, 1, (me + 1) % npes);
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_message, NULL);
    pthread_join(thread, NULL);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    assert(data == 42);
}

static void threads_then_deadlock(void)
{
    threads();
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 2);
}

/* Two gigabytes of puts with no quiet. */
static void flood(void)
{
    static char source[1 << 20], target[1 << 20];
    for (int count = 0; count < 1024; count++)
        shmem_putmem(target, source, sizeof source, !me);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert(usage.ru_maxrss < 150 << 10);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"chatter", chatter},
        {"dawdle", dawdle},
        {"missing_fence", missing_fence},
        {"end_by_exit", end_by_exit},
        {"end_by_finding", end_by_finding},
        {"end_by_abort", end_by_abort},
        {"deadlock", deadlock},
        {"poll_forever", poll_forever},
        {"spin", spin},
        {"nap", nap},
        {"ramble", ramble},
        {"threads", threads},
        {"threads_then_deadlock", threads_then_deadlock},
        {"flood", flood},
    };
    printf("a PE starts with %d arguments at %s\n", argc, argv[1]);
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    me = shmem_my_pe();
    npes = shmem_n_pes();
    size_t index = 0;
    while (strcmp(scenes[index].name, argv[1]) != 0)
        index++;
    scenes[index].run();
    shmem_finalize();
    report("ends", 0);
    return 0;
}
