/* Signals from outside the job, and calls that would act on all of it. A scenario that awaits a
 * signal makes the file "ready", with the ID of PE 1 in it. */
#define _GNU_SOURCE
#include "scenario.h"

#include <aio.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static sem_t arrived;
static int flag;

static void note(int number)
{
    flag = number;
    sem_post(&arrived);
}

static void be_ready(void)
{
    shmem_barrier_all();
    FILE *file = me == 1 ? fopen("unready", "w") : NULL;
    assert(!file ||
           (fprintf(file, "%d\n", getpid()) && !fclose(file) && !rename("unready", "ready")));
}

/* Each PE takes it in another way. */
static void every_way(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    signal(SIGTERM, me < 2 ? note : me == 2 ? SIG_IGN : SIG_DFL);
    sigprocmask(me > 2 ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
    be_ready();
    while (me == 0 && sem_wait(&arrived))
        continue;
    if (me == 1)
        shmem_int_wait_until(&flag, SHMEM_CMP_NE, 0);
    shmem_barrier_all();
    assert(me != 3 || sigwait(&set, &flag) == 0);
    do
        sigpending(&set);
    while (me == 4 && !sigismember(&set, SIGTERM));
    printf("%d ", flag + 100 * sigismember(&set, SIGTERM));
}

static void one_handles(void)
{
    if (me == 1)
        signal(SIGTERM, note);
    be_ready();
    while (me == 1 && sem_wait(&arrived))
        continue;
    if (me == 1)
        puts("saved");
    shmem_int_wait_until(&flag, SHMEM_CMP_EQ, -1);
}

static void to_one_pe(void)
{
    signal(SIGTERM, note);
    be_ready();
    while (me == 1 && sem_wait(&arrived))
        continue;
    shmem_barrier_all();
    printf("%d ", flag);
}

static void deadlock(void)
{
    signal(SIGTERM, note);
    if (me == 0)
        exit(0);
    shmem_barrier_all();
}

static void unhandled_alarm(void)
{
    if (me == 1)
        ualarm(1000, 0);
    pause();
}

static void replace(void)
{
    assert(execlp("no such program", "name", NULL) == -1 && errno == ENOENT);
    if (me == shmem_n_pes() - 1)
        execlp("echo", "echo", "replaced", NULL); /* exec */
}

static void change_user(void)
{
    assert(setuid(getuid()) == 0);
    if (me == 1)
        printf("%d\n", seteuid(geteuid() + 1)); /* seteuid */
}

/* PE 1's limit of no seconds is over at once, and PE 0 has none. */
static void limit_cpu_time(void)
{
    signal(SIGXCPU, note);
    if (me == 1) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){0, 100});
        while (sem_trywait(&arrived) != 0)
            continue;
        puts("warned");
        setrlimit(RLIMIT_CPU, &(struct rlimit){0, 0});
        for (;;)
            continue;
    }
    shmem_barrier_all();
}

static void signal_of_aio(void)
{
    static struct aiocb request = {.aio_buf = &flag, .aio_nbytes = 1};
    signal(SIGUSR1, note);
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent.sigev_signo = SIGUSR1;
    aio_read(&request);
    while (sem_wait(&arrived))
        continue;
}

/* Its standard error and its folder are no longer the job's. */
static void hidden_mistake(void)
{
    assert(chdir("/") == 0 && freopen("/dev/null", "w", stderr));
    assert(!shmem_malloc((size_t)1 << 60)); /* warning */
    shmem_int_p(&flag, 1, -1);
}

static void ranks(void)
{
    printf("%s/%s %s/%s %s/%s\n", getenv("PMI_RANK"), getenv("PMI_SIZE"),
           getenv("OMPI_COMM_WORLD_RANK"), getenv("OMPI_COMM_WORLD_SIZE"),
           getenv("OMPI_COMM_WORLD_LOCAL_RANK"), getenv("OMPI_COMM_WORLD_LOCAL_SIZE"));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(every_way),      SCENARIO(one_handles),     SCENARIO(to_one_pe),
        SCENARIO(deadlock),       SCENARIO(unhandled_alarm), SCENARIO(replace),
        SCENARIO(change_user),    SCENARIO(limit_cpu_time),  SCENARIO(signal_of_aio),
        SCENARIO(hidden_mistake), SCENARIO(ranks),           {0}};
    sem_init(&arrived, 0, 0);
    return run_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
