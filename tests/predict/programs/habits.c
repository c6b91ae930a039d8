/* What programs do outside the library. The argument names one habit; each ends with "ok". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int me, npes;
static volatile long flag;

/* The kernel's own answer, which the model does not reach. */
static double real_cpu_seconds(void)
{
    struct timespec time;
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void *burn(void *seconds)
{
    double start = real_cpu_seconds();
    while (real_cpu_seconds() - start < 0.02)
        continue;
    *(double *)seconds = real_cpu_seconds() - start;
    return NULL;
}

/* Prints modelled time over CPU time. */
static void compute(void)
{
    double start = MPI_Wtime(), used;
    burn(&used);
    printf("%.3f\n", (MPI_Wtime() - start) / used);
}

static void compute_on_threads(void)
{
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    double start = MPI_Wtime(), used[THREADS], most = 0;
    for (int index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, burn, &used[index]);
    for (int index = 0; index < THREADS; index++) {
        pthread_join(threads[index], NULL);
        most = used[index] > most ? used[index] : most;
    }
    printf("%.3f\n", (MPI_Wtime() - start) / most);
}

static void *exchange(void *argument)
{
    int tag = *(int *)argument;
    for (int round = 0; round < 50; round++) {
        int value = me + round;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (me + 1) % npes, tag, (me + npes - 1) % npes, tag,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (value != (me + npes - 1) % npes + round)
            abort();
    }
    return NULL;
}

static void call_from_threads(void)
{
    pthread_t threads[3];
    int tags[] = {0, 1, 2};
    for (int index = 0; index < 3; index++)
        pthread_create(&threads[index], NULL, exchange, &tags[index]);
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
}

static void spin(void)
{
    for (long round = 1; round <= 5; round++) {
        while (me > 0 && flag != round)
            continue;
        shmem_long_p((long *)&flag, round, (me + 1) % npes);
        while (me == 0 && flag != round)
            continue;
    }
}

/* PE 0 raises the flag after so long, and the others must see it about then. */
static void expect_flag_after(int microseconds, void (*wait)(void))
{
    flag = 0;
    shmem_barrier_all();
    double start = MPI_Wtime();
    if (me == 0) {
        usleep((useconds_t)microseconds);
        for (int pe = 1; pe < npes; pe++)
            shmem_long_p((long *)&flag, 1, pe);
    } else {
        wait();
    }
    double ratio = (MPI_Wtime() - start) * 1e6 / microseconds;
    if (ratio < 0.9 || ratio > 1.2)
        abort();
    shmem_barrier_all();
}

static int way;

static void yield_until_flag(void)
{
    while (!flag)
        if (way == 0)
            sched_yield();
        else if (way == 1)
            usleep(0);
        else if (way == 2)
            poll(NULL, 0, 0);
        else
            nanosleep(&(struct timespec){0, 1}, NULL);
}

static void yield_in_each_way(void)
{
    for (way = 0; way < 4; way++)
        expect_flag_after(100, yield_until_flag);
}

static void *nap_until_flag(void *unused)
{
    while (!shmem_long_test((long *)&flag, SHMEM_CMP_EQ, 1))
        usleep(1000);
    return unused;
}

static void join_a_napper(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, nap_until_flag, NULL);
    pthread_join(thread, NULL);
}

static void poll_on_a_thread(void)
{
    expect_flag_after(30000, join_a_napper);
}

static void *tick_until_flag(void *unused)
{
    while (!flag)
        usleep(100);
    return unused;
}

/* On two PEs, a microsecond apart. */
static void meet_beside_a_ticker(void)
{
    enum { ROUNDS = 3000 };
    pthread_t thread;
    pthread_create(&thread, NULL, tick_until_flag, NULL);
    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++)
        MPI_Barrier(MPI_COMM_WORLD);
    if (MPI_Wtime() - start > 1.2e-6 * ROUNDS)
        abort();
    flag = 1;
    pthread_join(thread, NULL);
}

static void meet_in_the_kernel(void)
{
    close(open(getenv("FIFO"), me ? O_RDONLY : O_WRONLY));
}

static void leave(int number)
{
    (void)number;
    (void)!write(STDOUT_FILENO, "ok\n", 3);
    shmem_global_exit(0); /* NOLINT(bugprone-signal-handler): programs do it */
}

static void exit_from_a_handler(void)
{
    if (me == 0) {
        signal(SIGALRM, leave);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    }
    shmem_long_wait_until((long *)&flag, SHMEM_CMP_EQ, 1);
}

static void crash(void)
{
    if (me == 1)
        shmem_getmem((void *)8, (long *)&flag, sizeof flag, 0);
}

static void fail_while_others_poll(void)
{
    if (me == 1)
        exit(3);
    while (!shmem_long_test((long *)&flag, SHMEM_CMP_EQ, 1))
        continue;
}

/* The order in which the PEs draw their tickets, and the time of it all. */
static void draw_tickets(void)
{
    static long next, lock;
    for (int round = 0; round < 5; round++) {
        shmem_set_lock(&lock);
        printf("%d %ld %.9f\n", me, shmem_long_atomic_fetch_inc(&next, 0), MPI_Wtime());
        shmem_clear_lock(&lock);
        usleep((useconds_t)(me * 7 % 5));
    }
}

static void show_wait_policy(void)
{
    puts(getenv("OMP_WAIT_POLICY"));
}

static void share_a_second(void)
{
    usleep((useconds_t)(1000000 / npes));
}

static void take_a_second_on_one(void)
{
    sleep(me == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {{"compute", compute},
                  {"workers", compute_on_threads},
                  {"threads", call_from_threads},
                  {"spin", spin},
                  {"yield", yield_in_each_way},
                  {"napper", poll_on_a_thread},
                  {"ticker", meet_beside_a_ticker},
                  {"kernel", meet_in_the_kernel},
                  {"handler", exit_from_a_handler},
                  {"crash", crash},
                  {"fail", fail_while_others_poll},
                  {"tickets", draw_tickets},
                  {"policy", show_wait_policy},
                  {"share", share_a_second},
                  {"serial", take_a_second_on_one}};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    for (size_t index = 0; index < sizeof habits / sizeof *habits; index++)
        if (strcmp(argv[1], habits[index].name) == 0)
            habits[index].run();
    shmem_barrier_all();
    if (me == 0)
        puts("ok");
    shmem_finalize();
    return MPI_Finalize();
}
