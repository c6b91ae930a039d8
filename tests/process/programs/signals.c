/* A PE's signals. Every scenario holds on any number of PEs from 2, and under any MPI. */
#define _GNU_SOURCE
#include "scenario.h"

#include <aio.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t count, sum;
static sem_t arrived;

static void note(int number, siginfo_t *details, void *context)
{
    (void)number, (void)context;
    count++;
    sum = 10 * (sum % 1000) + details->si_value.sival_int % 10;
    sem_post(&arrived);
}

static void await(void)
{
    while (sem_wait(&arrived) != 0)
        continue;
}

static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void mask(int how, int number)
{
    sigset_t set = set_of(number);
    pthread_sigmask(how, &set, NULL);
}

static void handle(int number, int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags},
              NULL);
    if (number < SIGRTMIN && number != SIGUSR2)
        mask(SIG_UNBLOCK, number);
}

static void actions(void)
{
    if (me == 1)
        signal(SIGUSR2, SIG_IGN);
    else
        handle(SIGUSR2, (int)SA_RESETHAND);
    shmem_barrier_all();
    kill(getpid(), SIGUSR2);
    shmem_barrier_all();
    assert(count == (me != 1));
    int status = system("kill -USR2 $$");
    assert(me == 1 ? status == 0 : WTERMSIG(status) == SIGUSR2);
    assert(signal(SIGUSR2, SIG_DFL) == (me == 1 ? SIG_IGN : SIG_DFL));
}

static void *take_signal(void *number)
{
    sigset_t set = set_of(SIGUSR2);
    assert(sigwait(&set, number) == 0);
    return NULL;
}

/* It is pending for the PE, so a thread that starts later can take it, and then nobody else. */
static void waiting(void)
{
    pthread_t thread;
    int number = 0;
    kill(getpid(), SIGUSR2);
    pthread_create(&thread, NULL, take_signal, &number);
    pthread_join(thread, NULL);
    assert(number == SIGUSR2);
    handle(SIGUSR2, 0);
    mask(SIG_UNBLOCK, SIGUSR2);
    assert(count == 0);
}

static void queued(void)
{
    handle(SIGRTMIN + 3, 0);
    for (int value = 1; value <= 3; value++)
        sigqueue(getpid(), SIGRTMIN + 3, (union sigval){.sival_int = value + me % 2});
    assert(count == 0);
    mask(SIG_UNBLOCK, SIGRTMIN + 3);
    assert(sum == 123 + me % 2 * 111);
}

static void *take_values(void *unused)
{
    sigset_t set = set_of(SIGRTMIN + 3);
    siginfo_t details;
    for (int value = 1; value <= 3; value++)
        assert(sigwaitinfo(&set, &details) > 0 && details.si_value.sival_int == value);
    return unused;
}

static void queued_for_later_thread(void)
{
    pthread_t thread;
    sigset_t pending;
    for (int value = 1; value <= 3; value++)
        sigqueue(getpid(), SIGRTMIN + 3, (union sigval){.sival_int = value});
    assert(!sigpending(&pending) && sigismember(&pending, SIGRTMIN + 3));
    assert(!pthread_create(&thread, NULL, take_values, NULL) && !pthread_join(thread, NULL));
    assert(!sigpending(&pending) && !sigismember(&pending, SIGRTMIN + 3));
}

/* A timer has one signal pending, however often it expires. */
static void read_from_descriptor(void)
{
    timer_t timer;
    struct signalfd_siginfo records[4];
    sigset_t set = set_of(SIGRTMIN + 3);
    int descriptor = signalfd(-1, &set, 0);
    struct sigevent event = {.sigev_signo = SIGRTMIN + 3, .sigev_value.sival_int = me};
    assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    usleep(30000);
    assert(read(descriptor, records, sizeof *records) == sizeof *records);
    assert(records->ssi_code == SI_TIMER && records->ssi_int == me);
    assert(read(descriptor, records, sizeof records) < (ssize_t)sizeof records);
    assert(timer_delete(timer) == 0);
}

static void cancelled_alarms(void)
{
    handle(SIGALRM, SA_RESTART);
    for (useconds_t round = 0; round < 300; round++) {
        ualarm(1 + round % 50, 0);
        for (volatile useconds_t turn = 0; turn < 100 * round; turn++)
            continue;
        alarm(0);
        int before = count;
        usleep(100);
        assert(count == before);
    }
}

static sigjmp_buf place;

static void jump_back(int number)
{
    siglongjmp(place, number);
}

static void write_piece(int number)
{
    (void)number;
    count += write(STDOUT_FILENO, " ", 1) == 1;
}

/* write is safe in a handler that has interrupted malloc, and a handler may jump out of write. */
static void handlers_and_output(void)
{
    static volatile int jumps;
    signal(SIGALRM, write_piece);
    mask(SIG_UNBLOCK, SIGALRM);
    ualarm(200, 200);
    while (count < 100) {
        void *volatile block = malloc(5000);
        free(block);
    }
    jumps += sigsetjmp(place, 1) != 0;
    signal(SIGALRM, jumps < 100 ? jump_back : SIG_IGN);
    while (jumps < 100)
        assert(write(STDOUT_FILENO, "\n", 1) == 1);
    alarm(0);
}

static void alarms(void)
{
    handle(SIGALRM, 0);
    assert(alarm(100 + (unsigned)me) == 0);
    shmem_barrier_all();
    unsigned left = alarm(0);
    assert(left > 50 && left <= 100 + (unsigned)me);
    if (me == 1) {
        ualarm(10000, 0);
        await();
    } else {
        assert(usleep(50000) == 0);
    }
    shmem_barrier_all();
    assert(count == (me == 1));
}

static void start_timer(struct sigevent event)
{
    timer_t timer;
    event.sigev_value.sival_int = me + 1;
    assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 10000000}, NULL);
    await();
    assert(timer_delete(timer) == 0);
}

static void timers(void)
{
    handle(SIGALRM, 0);
    start_timer((struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM});
    shmem_barrier_all();
    assert(count == 1 && sum == me + 1);
}

static _Thread_local int *own_number = &me;

static void call_back(union sigval value)
{
    assert(own_number == &me && shmem_my_pe() + 1 == value.sival_int);
    free(malloc(100));
    sem_post(&arrived);
}

static void threads_of_libc(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = call_back,
                             .sigev_value.sival_int = me + 1};
    start_timer(event);
    char byte = 1;
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY),
                            .aio_buf = &byte,
                            .aio_nbytes = 1,
                            .aio_sigevent = event};
    assert(aio_read(&request) == 0);
    await();
    assert(aio_return(&request) == 1 && byte == 0);
}

/* All PEs' children end at once, and their signals must not merge. */
static void children(void)
{
    handle(SIGCHLD, 0);
    for (int round = 0; round < 20; round++) {
        shmem_barrier_all();
        sum = 0;
        if (fork() == 0)
            _exit(me);
        await();
        assert(count == round + 1 && sum == me && wait(NULL) > 0);
    }
}

static void from_child(void)
{
    handle(SIGHUP, SA_RESTART);
    for (int round = 1; round <= 20; round++) {
        shmem_barrier_all();
        if (fork() == 0)
            _exit(kill(getppid(), SIGHUP));
        assert(wait(NULL) > 0);
        await();
        assert(count == round);
    }
    if (me == 1) {
        assert(system("kill -HUP $PPID") == 0);
        await();
    }
    shmem_barrier_all();
    assert(count == 20 + (me == 1));
}

static void input_ready(void)
{
    int ends[2];
    handle(SIGIO, 0);
    assert(!pipe(ends) && !fcntl(ends[0], F_SETOWN, getpid()) && !fcntl(ends[0], F_SETFL, O_ASYNC));
    if (me == 1) {
        assert(write(ends[1], "x", 1) == 1);
        await();
    }
    shmem_barrier_all();
    assert(count == (me == 1) && !fcntl(ends[0], F_SETFL, 0));
}

static int ends[2];

/* The third signal ends a read that the others have not. */
static void feed_pipe(int number)
{
    (void)number;
    if (++count == 3)
        assert(write(ends[1], "x", 1) == 1);
}

/* Whichever PE has set its action last, each keeps its own. */
static void restarting(void)
{
    assert(pipe(ends) == 0);
    mask(SIG_UNBLOCK, SIGALRM);
    for (int round = 0; round < 2; round++) {
        bool restarts = me % 2;
        for (int turn = 0; turn < 2; turn++, shmem_barrier_all())
            if (restarts == (turn == round))
                sigaction(SIGALRM,
                          &(struct sigaction){.sa_handler = feed_pipe,
                                              .sa_flags = restarts ? SA_RESTART : 0},
                          NULL);
        count = restarts ? 0 : 3;
        ualarm(2000, 2000);
        ssize_t length = read(ends[0], &(char){0}, 1);
        assert(restarts ? length == 1 : length == -1 && errno == EINTR);
        alarm(0);
        shmem_barrier_all();
    }
}

static void note_stack(int number)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    count = stack.ss_flags & SS_ONSTACK ? number : -number;
}

static void signal_stack(void)
{
    static char stack[1 << 17];
    stack_t former;
    assert(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &former) == 0);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = note_stack, .sa_flags = me == 1 ? SA_ONSTACK : 0},
              NULL);
    shmem_barrier_all();
    raise(SIGUSR2);
    assert(count == (me == 1 ? SIGUSR2 : -SIGUSR2) && sigaltstack(&former, NULL) == 0);
}

static void start_brief_child(void)
{
    if (fork() == 0)
        _exit(usleep(5000));
}

/* PE 0's handler is no reason for the others to wake. */
static void undisturbed(void)
{
    if (me == 0)
        handle(SIGCHLD, 0);
    mask(SIG_UNBLOCK, SIGCHLD);
    shmem_barrier_all();
    if (me == 0)
        return;
    start_brief_child();
    assert(usleep(30000) == 0);
    start_brief_child();
    assert(poll(NULL, 0, 30) == 0);
    start_brief_child();
    assert(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 30000}) == 0);
    start_brief_child();
    assert(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 30000000}, NULL) == 0);
    start_brief_child();
    assert(pipe(ends) == 0);
    if (fork() == 0)
        _exit(usleep(30000) || write(ends[1], "x", 1) != 1);
    assert(read(ends[0], &(char){0}, 1) == 1);
    while (wait(NULL) > 0)
        continue;
}

static long cpu_milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static volatile bool is_done;

static void *spin(void *unused)
{
    while (!is_done)
        continue;
    return unused;
}

/* The thread that sets each timer sleeps, and another works. PE 2's timers get no time. */
static void cpu_timers(void)
{
    pthread_t thread;
    timer_t timer;
    struct itimerspec left;
    handle(SIGPROF, 0);
    handle(SIGVTALRM, 0);
    assert(me == 2 || pthread_create(&thread, NULL, spin, NULL) == 0);
    for (int way = 0; way < 4; way++) {
        long start = cpu_milliseconds(), end = start + 20;
        struct sigevent event = {.sigev_notify = way == 2 ? SIGEV_SIGNAL : SIGEV_THREAD,
                                 .sigev_signo = SIGPROF,
                                 .sigev_notify_function = call_back,
                                 .sigev_value.sival_int = me + 1};
        __itimer_which_t which = way ? ITIMER_PROF : ITIMER_VIRTUAL;
        if (way < 2) {
            assert(!setitimer(which, &(struct itimerval){.it_value.tv_usec = 20000}, NULL));
        } else {
            assert(!timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer));
            left = (struct itimerspec){.it_value = {end / 1000, end % 1000 * 1000000}};
            assert(!timer_settime(timer, TIMER_ABSTIME, &left, NULL));
        }
        if (me == 2)
            usleep(30000);
        else
            await();
        bool has_expired = me != 2 || sem_trywait(&arrived) == 0;
        /* The kernel samples user time, so that timer may be early. */
        assert(!has_expired || !way || cpu_milliseconds() >= end);
        assert(way < 2 ? !setitimer(which, &(struct itimerval){0}, NULL)
                       : !timer_gettime(timer, &left) && (me == 2 || !left.it_value.tv_nsec) &&
                             !timer_delete(timer));
        sem_trywait(&arrived); /* PE 2's may have expired after all */
    }
    is_done = true;
    assert(me == 2 || pthread_join(thread, NULL) == 0);
}

static void overruns(void)
{
    timer_t timer;
    siginfo_t details;
    sigset_t set = set_of(SIGRTMIN + 3);
    assert(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGRTMIN + 3}, &timer));
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    do {
        usleep(20000);
        assert(sigwaitinfo(&set, &details) > 0 && timer_getoverrun(timer) == details.si_overrun);
    } while (details.si_overrun < 5);
    assert(timer_delete(timer) == 0);
}

/* The pipe ends when the child and the orphan have. */
static void own_group(void)
{
    pid_t child;
    handle(SIGHUP, SA_RESTART);
    assert((setpgid(0, 0) == 0 || errno == EPERM) && getpgrp() == getpid() && setsid() == -1);
    assert(pipe(ends) == 0 && system("sleep 50 >/dev/null 2>&1 &") == 0);
    assert(!posix_spawnp(&child, "sleep", NULL, NULL, (char *[]){"sleep", "50", NULL}, environ));
    close(ends[1]);
    for (int turn = 0; turn < 2; turn++) {
        shmem_barrier_all();
        if (turn == 1 && me != 1)
            assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0 && count == 0);
        if ((me == 1) == (turn == 0)) {
            int status;
            assert(turn ? killpg(getpgrp(), SIGHUP) == 0 : kill(0, SIGHUP) == 0);
            await();
            assert(waitpid(-getpgrp(), &status, 0) == child && WTERMSIG(status) == SIGHUP);
            assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 30000) == 1 && count == 1);
        }
    }
}

/* The signals are blocked before MPI can start threads of its own, which would take them. */
int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(actions),
                                                SCENARIO(waiting),
                                                SCENARIO(queued),
                                                SCENARIO(alarms),
                                                SCENARIO(timers),
                                                SCENARIO(threads_of_libc),
                                                SCENARIO(children),
                                                SCENARIO(from_child),
                                                SCENARIO(input_ready),
                                                SCENARIO(queued_for_later_thread),
                                                SCENARIO(read_from_descriptor),
                                                SCENARIO(cancelled_alarms),
                                                SCENARIO(handlers_and_output),
                                                SCENARIO(restarting),
                                                SCENARIO(signal_stack),
                                                SCENARIO(undisturbed),
                                                SCENARIO(cpu_timers),
                                                SCENARIO(overruns),
                                                SCENARIO(own_group),
                                                {0}};
    sem_init(&arrived, 0, 0);
    for (const int *number = (int[]){SIGALRM, SIGCHLD, SIGHUP, SIGIO, SIGRTMIN + 3, 0}; *number;
         number++)
        mask(SIG_BLOCK, *number);
    if (argc > 1 && strcmp(argv[1], "waiting") == 0)
        mask(SIG_BLOCK, SIGUSR2);
    return run_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
