/* Jobs that hang, and jobs that only seem to. The argument selects one; with a second, the job
 * has no descriptor left. */
#include <pthread.h>
#include <semaphore.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Several times as long as the supervisor needs for a verdict. */
enum { DELAY_MILLISECONDS = 250 };

static int flags[4];
static long lock;
static int me;

static void await_flag(void)
{
    shmem_int_wait_until(&flags[3], SHMEM_CMP_EQ, 7); /* await */
}

static void raise_flags(void)
{
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        shmem_int_atomic_set(&flags[3], 7, pe);
}

static void *await_flag_in_thread(void *unused)
{
    await_flag();
    return unused;
}

static void await_own_value(void)
{
    shmem_int_wait_until(&flags[3], SHMEM_CMP_GT, me); /* values */
}

static void skip_barrier(void)
{
    if (me == 1)
        await_flag();
    shmem_barrier_all(); /* barrier */
}

static void exit_early(void)
{
    if (me == 2)
        _exit(0);
    shmem_barrier_all();
}

static void keep_lock(void)
{
    if (me == 1)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == 0)
        shmem_set_lock(&lock); /* lock */
}

static void join_waiter(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, await_flag_in_thread, NULL);
    pthread_join(thread, NULL); /* join */
}

static void lock_mutex_twice(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex); /* mutex */
}

/* As in std::future, the futex is not marked private, though its memory is. */
static void await_semaphore(void)
{
    static sem_t semaphore;
    sem_init(&semaphore, 1, 0);
    sem_wait(&semaphore); /* semaphore */
}

static void leave_workers_idle(void)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
#pragma omp atomic
#endif
    flags[0]++;
    await_flag();
}

static long polls;
static int thread_id;

static int is_asleep(int pe)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", shmem_int_atomic_fetch(&thread_id, pe));
    FILE *file = fopen(path, "r");
    int is_told = file && fscanf(file, "%*[^)]) %c", &state) == 1;
    if (file)
        fclose(file);
    return is_told && state == 'S';
}

/* Past the library's kill and getpid, which know of PEs, so that it comes as from outside. */
static void signal_job_when_in_place(void)
{
    while (!shmem_long_atomic_fetch(&polls, 0) || !is_asleep(1) || !is_asleep(2) || !is_asleep(3))
        usleep(1000);
    syscall(SYS_kill, syscall(SYS_getpid), atoi(getenv("SIGNAL")));
    for (;;)
        pause();
}

static void stay_in_three_places(void)
{
    if (me == 4)
        signal_job_when_in_place();
    printf("PE %d has an unfinished line", me);
    shmem_int_atomic_set(&thread_id, (int)syscall(SYS_gettid), me);
    if (me == 0)
        while (shmem_long_atomic_fetch_inc(&polls, 0) >= 0) /* poll */
            ;
    if (me == 1) {
        sleep(1000); /* sleep */
        puts("woke up");
    }
    await_flag();
}

static void delay(void)
{
    usleep(DELAY_MILLISECONDS * 1000);
}

static struct timespec deadline(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += DELAY_MILLISECONDS * 1000000L;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

static void sleep_first(void)
{
    delay();
    raise_flags();
}

static void compute_first(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000 * DELAY_MILLISECONDS;)
        continue;
    raise_flags();
}

static void read_first(void)
{
    if (getchar() != EOF)
        raise_flags();
}

static void time_out_first(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec limit = deadline();
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&never, &mutex, &limit) == 0)
        continue;
    raise_flags();
}

static void await_child_first(void)
{
    sem_t *semaphore =
        mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(semaphore, 1, 0);
    if (fork() == 0) {
        delay();
        sem_post(semaphore);
        _exit(0);
    }
    sem_wait(semaphore);
    raise_flags();
}

static void *sleep_in_thread(void *unused)
{
    sleep_first();
    return unused;
}

static void start_late_helper(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_in_thread, NULL);
    pthread_detach(thread);
}

static int *flag_of_pe[2];

static void store_flags(int number)
{
    (void)number;
    *flag_of_pe[0] = *flag_of_pe[1] = 7;
}

/* In every scenario: a handler alone must not prevent a verdict. */
static void handle_timers(void)
{
    flag_of_pe[0] = shmem_ptr(&flags[3], 0);
    flag_of_pe[1] = shmem_ptr(&flags[3], 1);
    signal(SIGALRM, store_flags);
    shmem_barrier_all();
}

static void set_alarm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = DELAY_MILLISECONDS * 1000},
              NULL);
}

static void start_timer(struct sigevent event)
{
    timer_t timer;
    timer_create(CLOCK_REALTIME, &event, &timer);
    timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline()}, NULL);
}

static void set_timer(void)
{
    signal(SIGRTMIN, store_flags);
    start_timer((struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN});
}

static void store_flags_on_thread(union sigval unused)
{
    store_flags(unused.sival_int);
}

/* The C library runs it on a thread that belongs to no PE. */
static void set_timer_with_thread(void)
{
    start_timer((struct sigevent){.sigev_notify = SIGEV_THREAD,
                                  .sigev_notify_function = store_flags_on_thread});
}

static void use_up_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
    while (fopen("/dev/null", "r"))
        continue;
}

static const struct {
    const char *name;
    void (*on_every_pe)(void);
    void (*on_first_pe)(void); /* after which all wait for the flag */
} scenarios[] = {
    {"await", await_flag, NULL},
    {"values", await_own_value, NULL},
    {"semaphore", await_semaphore, NULL},
    {"barrier", skip_barrier, NULL},
    {"exit", exit_early, NULL},
    {"lock", keep_lock, NULL},
    {"join", join_waiter, NULL},
    {"mutex", lock_mutex_twice, NULL},
    {"openmp", leave_workers_idle, NULL},
    {"stay", stay_in_three_places, NULL},
    {"sleep", await_flag, sleep_first},
    {"compute", await_flag, compute_first},
    {"read", await_flag, read_first},
    {"timed", await_flag, time_out_first},
    {"child", await_flag, await_child_first},
    {"helper", await_flag, start_late_helper},
    {"alarm", await_flag, set_alarm},
    {"timer", await_flag, set_timer},
    {"notify", await_flag, set_timer_with_thread},
};

int main(int argc, char **argv)
{
    int provided;
    size_t index = 0;
    while (argc > 1 && strcmp(argv[1], scenarios[index].name) != 0)
        index++;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    if (argc > 2)
        use_up_descriptors();
    handle_timers();
    if (me == 0 && scenarios[index].on_first_pe)
        scenarios[index].on_first_pe();
    scenarios[index].on_every_pe();
    shmem_finalize();
    return 0;
}
