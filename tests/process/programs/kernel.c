/* What the kernel and libc keep for a process. Every scenario holds on any number of PEs from 2, in
 * an empty folder, and under any MPI. The barriers make each PE act before any looks. */
#define _GNU_SOURCE
#include "scenario.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static int early_rank = -1;

static const char *own_name(const char *stem)
{
    static char name[32];
    snprintf(name, sizeof name, "%s%d", stem, me);
    return name;
}

static const char *output_of(const char *command)
{
    static char line[64];
    FILE *pipe = popen(command, "r");
    assert(fgets(line, sizeof line, pipe) && pclose(pipe) == 0);
    line[strcspn(line, "\n")] = '\0';
    return line;
}

static void on_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    assert(!pthread_create(&thread, NULL, routine, argument) && !pthread_join(thread, NULL));
}

static void *enter_folder(void *name)
{
    assert(mkdir(name, 0777) == 0 && chdir(name) == 0);
    return NULL;
}

static void folder(void)
{
    char path[4096] = "";
    struct stat status;
    on_thread(enter_folder, (void *)own_name("folder"));
    umask(me ? 077 : 007);
    shmem_barrier_all();
    assert(fstat(creat("file", 0666), &status) == 0);
    assert((status.st_mode & 0777) == (me ? 0600 : 0660));
    assert(strcmp(basename(getcwd(path, sizeof path)), own_name("folder")) == 0);
    assert(strcmp(basename(realpath("/proc/self/cwd", path)), own_name("folder")) == 0);
    assert(strcmp(output_of("ls"), "file") == 0);
}

static void descriptors(void)
{
    enum { NUMBER = 50 };
    char text[32] = "";
    assert(dup2(open(own_name("file"), O_CREAT | O_RDWR, 0666), NUMBER) == NUMBER);
    shmem_barrier_all();
    dprintf(NUMBER, "%s", own_name("text"));
    shmem_barrier_all();
    FILE *again = fopen("/dev/fd/50", "r");
    assert(fgets(text, sizeof text, again) && strcmp(text, own_name("text")) == 0);
    assert(freopen(NULL, "w", again) && lseek(NUMBER, 0, SEEK_END) == 0);
    assert(lchmod(own_name("file"), 0400) == 0);

    volatile int flags = O_RDONLY;
    close(STDIN_FILENO);
    assert(open("/dev/zero", flags) == STDIN_FILENO && getchar() == 0);
}

static void locks(void)
{
    int file = open("lock", O_CREAT | O_RDWR, 0666);
    assert(me != 1 || lockf(file, F_TLOCK, 0) == 0);
    shmem_barrier_all();
    if (me != 1)
        close(open("lock", O_RDONLY)); /* which drops only this PE's locks */
    shmem_barrier_all();
    assert((lockf(file, F_TLOCK, 0) == 0) == (me == 1));
    shmem_barrier_all();
}

static void environment(void)
{
    assert(early_rank == me);
    setenv("WHO", own_name("pe"), 1);
    if (me == 0)
        strtok(getenv("PATH"), "/");
    shmem_barrier_all();
    assert(strcmp(output_of("echo $WHO"), own_name("pe")) == 0);
    assert(me == 0 || strchr(getenv("PATH"), ':'));
    char **last = environ;
    while (last[1])
        last++;
    assert(strncmp(*last, "WHO=", 4) == 0 && strcmp(*last + 4, own_name("pe")) == 0);
}

static void *check_locale(void *unused)
{
    assert((MB_CUR_MAX > 1) == (me == 1));
    return unused;
}

static void settings(void)
{
    setenv("TZ", own_name("ZZZ-"), 1);
    tzset();
    assert(me != 1 || setlocale(LC_ALL, "C.UTF-8"));
    const struct passwd *user = getpwuid((uid_t)me % 2);
    volatile double point = me ? 2.5 : -0.5, ignored = lgamma(point);
    shmem_barrier_all();
    assert(localtime(&(time_t){0})->tm_hour == me && timezone == -3600 * me);
    assert(user->pw_uid == (uid_t)me % 2 && ignored != 0 && signgam == (me ? 1 : -1));
    check_locale(NULL);
    on_thread(check_locale, NULL);
}

static pthread_key_t key;
static int destructions;

static void destroy(void *value)
{
    if (++destructions == 1)
        pthread_setspecific(key, value);
}

static void *set_key(void *value)
{
    assert(!pthread_getspecific(key) && !pthread_setspecific(key, value));
    return NULL;
}

static void keys(void)
{
    for (int count = 0; count < 900; count++)
        assert(pthread_key_create(&key, destroy) == 0);
    shmem_barrier_all();
    set_key(&key);
    on_thread(set_key, &destructions);
    assert(destructions == 2 && pthread_getspecific(key) == &key);
    tss_t other;
    assert(!pthread_key_delete(key) && tss_create(&other, NULL) == thrd_success && !tss_get(other));
}

static int forks;

static void count_fork(void)
{
    forks++;
}

static pid_t start_child(int status, useconds_t delay)
{
    pid_t child = fork();
    if (child == 0) {
        usleep(delay);
        _exit(status);
    }
    return child;
}

static void *start_two_children(void *unused)
{
    start_child(me, 20000);
    start_child(me, 0);
    return unused;
}

static void children(void)
{
    int status;
    siginfo_t news;
    pid_t parent = getpid(), child;
    pthread_atfork(count_fork, NULL, count_fork);
    shmem_barrier_all();
    if ((child = fork()) == 0)
        _exit(forks == 2 && getppid() == parent ? 0 : 1);
    shmem_barrier_all();
    assert(wait(&status) == child && status == 0 && forks == 1);

    on_thread(start_two_children, NULL);
    assert(!posix_spawnp(&child, "sh", NULL, NULL,
                         (char *[]){"sh", "-c", (char *)own_name("exit "), NULL}, environ));
    shmem_barrier_all();
    assert(waitid(P_ALL, 0, &news, WEXITED) == 0 && news.si_status == me);
    for (int count = 0; count < 2; count++)
        assert(wait(&status) > 0 && WEXITSTATUS(status) == me);
    assert(wait(&status) == -1 && errno == ECHILD);
}

static void *start_quick_child(void *unused)
{
    usleep(20000);
    start_child(7, 0);
    return unused;
}

static void child_of_later_fork(void)
{
    int status;
    pthread_t thread;
    pid_t slow = start_child(1, 30000000);
    pthread_create(&thread, NULL, start_quick_child, NULL);
    assert(wait(&status) > 0 && WEXITSTATUS(status) == 7);
    assert(!pthread_join(thread, NULL) && !kill(slow, SIGKILL) && wait(NULL) == slow);

    signal(SIGCHLD, me ? SIG_DFL : SIG_IGN);
    start_child(0, 10000);
    assert((wait(NULL) == -1) == (me == 0));
}

static void *write_for_ever(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int file = open("/dev/null", O_WRONLY);; usleep(100))
        assert(write(file, "x", 1) == 1);
    return unused;
}

/* It must not outlive its PE, whose descriptors are closed. */
static void masked_thread(void)
{
    if (me == 1)
        pthread_create(&(pthread_t){0}, NULL, write_for_ever, NULL);
    usleep(10000);
    shmem_finalize();
    usleep(me ? 0 : 300000);
    exit(0);
}

static void own_id(void)
{
    char path[64], target[16] = "";
    cpu_set_t cores, one;
    clockid_t clock;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), open("/dev/zero", O_RDONLY));
    assert(readlinkat(AT_FDCWD, path, target, sizeof target) > 0 && !strcmp(target, "/dev/zero"));
    assert(lstat(path, &(struct stat){0}) == 0 && clock_getcpuclockid(getpid(), &clock) == 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert(!sched_setaffinity(getpid(), sizeof one, &one));
    assert(!sched_getaffinity(0, sizeof cores, &cores) && CPU_EQUAL(&cores, &one));
}

/* No other PE's child holds the pipe open. */
static void pipes(void)
{
    int ends[2];
    assert(pipe(ends) == 0);
    shmem_barrier_all();
    if (fork() == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &(char){0}, 1));
    }
    shmem_barrier_all();
    close(ends[1]);
    assert(wait(NULL) > 0);
}

#ifndef WITH_MPI /* Other libraries leave these two undefined. */
static void child_that_waits(void)
{
    static int never;
    int how;
    if (me == 0 && fork() == 0) {
        close(STDERR_FILENO);
        shmem_int_wait_until(&never, SHMEM_CMP_EQ, 1);
        _exit(0);
    }
    assert(me != 0 || (wait(&how) > 0 && WIFEXITED(how) && WEXITSTATUS(how) == 2));
}

static void child_that_errs(void)
{
    int how;
    if (me == 0 && fork() == 0) {
        close(STDERR_FILENO);
        shmem_int_p(&how, 1, -1);
        _exit(0);
    }
    assert(me != 0 || (wait(&how) > 0 && WIFEXITED(how) && WEXITSTATUS(how) == 70));
}
#endif

static void *spend_time(void *unused)
{
    struct timespec time = {0};
    while (time.tv_nsec < 100000000 && !time.tv_sec)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return unused;
}

static long milliseconds_of(int who)
{
    struct rusage usage;
    assert(getrusage(who, &usage) == 0);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

/* They wait in a sleep, since an MPI's barrier may spin. */
static void usage(void)
{
    long before = milliseconds_of(RUSAGE_SELF);
    if (me == 0)
        on_thread(spend_time, NULL);
    if (me == 1 && fork() == 0)
        _exit(spend_time(NULL) != NULL);
    assert(me != 1 || wait(NULL) > 0);
    close(creat(own_name("spent"), 0666));
    while (access("spent0", F_OK) || access("spent1", F_OK))
        usleep(10000);
    assert((milliseconds_of(RUSAGE_SELF) - before >= 90) == (me == 0));
    assert((milliseconds_of(RUSAGE_CHILDREN) >= 90) == (me == 1));
}

static void *spend_a_little(void *unused)
{
    struct timespec time = {0};
    while (time.tv_nsec < 500000 && !time.tv_sec)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return unused;
}

/* Neither clock loses the time of a thread that is ending. The kernel rounds to microseconds. */
static void steady_clocks(void)
{
    long last_usage = 0;
    clock_t last_clock = 0;
    for (int round = 0; round < 30 && me == 1; round++) {
        pthread_t thread;
        assert(pthread_create(&thread, NULL, spend_a_little, NULL) == 0);
        for (; pthread_tryjoin_np(thread, NULL) != 0; sched_yield()) {
            long usage = milliseconds_of(RUSAGE_SELF);
            clock_t now = clock();
            assert(now >= last_clock - 10 && usage >= last_usage - 1);
            last_clock = now, last_usage = usage;
        }
    }
}

static long peak_mebibytes(void)
{
    struct rusage usage;
    assert(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss >> 10;
}

static pthread_barrier_t has_filled;

static void *fill(void *block)
{
    memset(block, 1, 32 << 20);
    pthread_barrier_wait(&has_filled);
    pthread_barrier_wait(&has_filled);
    return NULL;
}

/* By a thread that is still there, as OpenMP's are. */
static void peak_memory(void)
{
    pthread_t thread;
    char *block = mmap(NULL, 32 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, 32 << 20, MADV_NOHUGEPAGE);
    pthread_barrier_init(&has_filled, NULL, 2);
    shmem_barrier_all();
    long before = peak_mebibytes();
    if (me == 1 && pthread_create(&thread, NULL, fill, block) == 0)
        pthread_barrier_wait(&has_filled);
    shmem_barrier_all();
    assert(me == 1 ? peak_mebibytes() >= 32 : peak_mebibytes() - before < 16);
    if (me == 1 && pthread_barrier_wait(&has_filled) <= 0)
        pthread_join(thread, NULL);
}

static void limits(void)
{
    struct rlimit first, own;
    assert(getrlimit(RLIMIT_NOFILE, &first) == 0);
    assert(me != 1 || setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, first.rlim_max}) == 0);
    shmem_barrier_all();
    assert(getrlimit(RLIMIT_NOFILE, &own) == 0 && own.rlim_cur == (me == 1 ? 100 : first.rlim_cur));
    assert(strtoul(output_of("ulimit -n"), NULL, 10) == own.rlim_cur);
    assert(me == 1 || dup2(STDERR_FILENO, 150) == 150);
    shmem_barrier_all();
    assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) == 0);
    shmem_barrier_all();
    assert(dup2(STDERR_FILENO, 160) == -1);
}

static void lower_on_pe_1(__rlimit_resource_t resource, rlim_t limit)
{
    struct rlimit own;
    assert(getrlimit(resource, &own) == 0);
    own.rlim_cur = me == 1 ? limit : own.rlim_cur;
    assert(setrlimit(resource, &own) == 0);
    shmem_barrier_all();
}

static void limit_on_descriptors(void)
{
    int last = 0, ends[2];
    lower_on_pe_1(RLIMIT_NOFILE, 60);
    for (int next = 0; next >= 0 && next < 70; next = open("/dev/null", O_RDONLY))
        last = next;
    assert(me != 1 || (last == 59 && errno == EMFILE));
    assert(!fopen("/dev/null", "r") == (me == 1) && (dup2(last, 80) < 0) == (me == 1));
    assert(close(last) == 0 && (pipe(ends) != 0) == (me == 1) && dup(STDERR_FILENO) >= 0);
}

static volatile sig_atomic_t signal_count;

static void count_signal(int number)
{
    (void)number;
    signal_count++;
}

static void limit_on_file_size(void)
{
    static char bytes[9000];
    signal(SIGXFSZ, count_signal);
    lower_on_pe_1(RLIMIT_FSIZE, 5000);
    int file = creat(own_name("file"), 0666);
    assert(write(file, bytes, 6000) == (me == 1 ? 5000 : 6000) && signal_count == 0);
    assert(write(file, bytes, 1) == (me == 1 ? -1 : 1) && (me != 1 || errno == EFBIG));
    assert(pwrite(file, bytes, 20, 4990) == (me == 1 ? 10 : 20) && lseek(file, 4990, SEEK_SET) > 0);
    assert(writev(file, (struct iovec[]){{bytes, 0}, {bytes, 20}}, 2) == (me == 1 ? 10 : 20));
    assert((ftruncate(file, 7000) != 0) == (me == 1) && signal_count == 2 * (me == 1));
    FILE *stream = fopen(own_name("file"), "w");
    assert((fwrite(bytes, 1, sizeof bytes, stream) < sizeof bytes || fflush(stream)) == (me == 1));
    assert(lseek(file, 0, SEEK_END) == (me == 1 ? 5000 : 9000));
}

#ifndef __SANITIZE_ADDRESS__ /* whose shadow is beyond any limit */
/* The blocks are never touched. */
static int count_blocks(void)
{
    void *volatile blocks[12];
    int count = 0;
    while (count < 12 && (blocks[count] = malloc(100 << 20)))
        count++;
    for (int index = 0; index < count; index++)
        free(blocks[index]);
    return count;
}

static void limit_on_memory(void)
{
    int status;
    lower_on_pe_1(RLIMIT_AS, 1 << 30);
    for (int round = 0; round < 3; round++)
        assert(me == 1 ? count_blocks() >= 5 && count_blocks() <= 10 : count_blocks() == 12);
    void *large = mmap(NULL, 1100 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(me == 1 ? large == MAP_FAILED : munmap(large, 1100 << 20) == 0);
    if (!getenv("QEMU_CPU")) /* qemu-user keeps this limit from the kernel */
        assert(me != 1 || strcmp(output_of("ulimit -v"), "1048576") == 0);
    if (fork() == 0)
        _exit(setrlimit(RLIMIT_AS, &(struct rlimit){900 << 20, 900 << 20}) ? 0 : count_blocks());
    assert(wait(&status) > 0 && WEXITSTATUS(status) >= 4 && WEXITSTATUS(status) <= 9);
}
#endif

/* It does not hold for root. */
static void limit_on_processes(void)
{
    lower_on_pe_1(RLIMIT_NPROC, 1);
    assert((start_child(0, 0) < 0) == (me == 1 && geteuid() != 0));
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(folder),
                                                SCENARIO(descriptors),
                                                SCENARIO(locks),
                                                SCENARIO(environment),
                                                SCENARIO(settings),
                                                SCENARIO(keys),
                                                SCENARIO(children),
                                                SCENARIO(pipes),
                                                SCENARIO(usage),
                                                SCENARIO(steady_clocks),
                                                SCENARIO(peak_memory),
                                                SCENARIO(child_of_later_fork),
                                                SCENARIO(masked_thread),
                                                SCENARIO(own_id),
                                                SCENARIO(limits),
                                                SCENARIO(limit_on_descriptors),
                                                SCENARIO(limit_on_file_size),
                                                SCENARIO(limit_on_processes),
#ifndef __SANITIZE_ADDRESS__
                                                SCENARIO(limit_on_memory),
#endif
#ifndef WITH_MPI
                                                SCENARIO(child_that_waits),
                                                SCENARIO(child_that_errs),
#endif
                                                {0}};
    const char *rank = getenv("PMI_RANK");
    early_rank = rank ? atoi(rank) : -1;
    return run_scenario(scenarios, argc > 1 ? argv[1] : NULL);
}
