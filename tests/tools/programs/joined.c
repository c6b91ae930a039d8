/* Shows what each PE was given. The first argument names what to do. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int me, npes;
static long shared;
static void *volatile block_of_leak;
static volatile sig_atomic_t heard, times_heard;

static void in_turn(const char *text)
{
    for (int pe = 0; pe < npes; pe++) {
        if (pe == me)
            printf("%s %d of %d\n", text, me, npes);
        shmem_barrier_all();
    }
}

static void show(char **arguments)
{
    char folder[4096];
    struct sigaction action;
    sigset_t mask;
    sigaction(SIGUSR2, NULL, &action);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("%d:", me);
    while (*arguments)
        printf(" %s", *arguments++);
    printf(" X=%s in %s umask %o%s%s\n", getenv("X") ? getenv("X") : "unset",
           basename(getcwd(folder, sizeof folder)), umask(0),
           action.sa_handler == SIG_IGN ? " ignores" : "",
           sigismember(&mask, SIGUSR2) ? " blocks" : "");
}

static void show_resources(void)
{
    cpu_set_t cores;
    struct rlimit stack;
    sched_getaffinity(0, sizeof cores, &cores);
    getrlimit(RLIMIT_STACK, &stack);
    printf("%d: %d cores, nice %d, stack %lu\n", me, CPU_COUNT(&cores),
           getpriority(PRIO_PROCESS, 0), stack.rlim_cur >> 10);
}

/* With the name of the file, for those above the standard ones. */
static void list_descriptors(void)
{
    printf("%d:", me);
    for (int number = 0; number < 1000; number++) {
        char link[64], path[4096] = "";
        if (fcntl(number, F_GETFD) != 0)
            continue;
        snprintf(link, sizeof link, "/proc/self/fd/%d", number);
        if (number > STDERR_FILENO && readlink(link, path, sizeof path - 1) > 0)
            printf(" %d=%s", number, basename(path));
        else
            printf(" %d", number);
    }
    printf("\n");
}

static void echo_input(void)
{
    char line[100];
    if (!fgets(line, sizeof line, stdin))
        strcpy(line, "nothing\n");
    printf("%d read %s", me, line);
    shmem_long_atomic_fetch_inc(&shared, 0);
}

static void hear(int number)
{
    heard = number;
    times_heard++;
}

static void await_file(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(1000);
}

static void await_signal_on(int pe)
{
    signal(SIGUSR1, hear);
    shmem_barrier_all();
    if (me == pe)
        close(creat("ready", 0600));
    while (me == pe && !heard)
        usleep(1000);
    shmem_barrier_all();
    printf("%d heard %d\n", me, heard);
}

/* Leaves the process's ID in `host`. */
static void count_signals(int number)
{
    signal(number, hear);
    shmem_barrier_all();
    if (me == 0)
        dprintf(creat("host", 0600), "%d\n", getpid());
    while (!times_heard)
        usleep(1000);
    usleep(200000);
    printf("%d heard %d\n", me, times_heard);
}

/* It fails unless PE 0 is the first to count. */
static void fail_if_late(void)
{
    in_turn("late");
    printf("unfinished %d", me);
    shmem_barrier_all();
    if (shmem_long_atomic_fetch_inc(&shared, 0) == 0 && me)
        shmem_global_exit(5);
}

static void overrun(void)
{
    volatile char *block = malloc(8);
    block[7 + (me == npes - 1)] = 1; /* overrun */
    free((void *)block);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "hello";
    int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    if (!strcmp(what, "show"))
        show(argv + 2);
    else if (!strcmp(what, "resources"))
        show_resources();
    else if (!strcmp(what, "descriptors"))
        list_descriptors();
    else if (!strcmp(what, "parent"))
        number = getppid() == number ? 0 : puts("another parent");
    else if (!strcmp(what, "input"))
        echo_input();
    else if (!strcmp(what, "signal"))
        await_signal_on(number);
    else if (!strcmp(what, "count"))
        count_signals(number);
    else if (!strcmp(what, "overrun"))
        overrun();
    else if (!strcmp(what, "race"))
        shmem_long_p(&shared, me, 0); /* race */
    else if (!strcmp(what, "late"))
        fail_if_late();
    else if (!strcmp(what, "crash") && me == number)
        raise(SIGSEGV);
    else if (!strcmp(what, "system") && me == number)
        number = system(argv[3]);
    else if (!strcmp(what, "hang") && close(creat("ready", 0600)) == 0)
        await_file("never");
    else if (!strcmp(what, "hello") || !strcmp(what, "bye"))
        in_turn(what);
    shmem_finalize();
    if (!strcmp(what, "outlast") && me == number)
        await_file("released");
    else if (!strcmp(what, "outlast") && argc > 3 && !strcmp(argv[3], "fail"))
        return 3;
    for (int count = 0; count < 9 && !strcmp(argv[argc - 1], "leak"); count++)
        block_of_leak = malloc(99);
    return !strcmp(what, "exit") ? number : 0;
}
