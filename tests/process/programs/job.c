/* What only a job of several PEs shows: shared output and input, threads, shared state, size. */
#define _GNU_SOURCE
#include "scenario.h"

#include <assert.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *argument;
static long counter;
#ifndef UNTOUCHED_SIZE
#define UNTOUCHED_SIZE 4096
#endif
static char untouched[UNTOUCHED_SIZE];

static void pieces(void)
{
    for (int line = 0; line < 20; line++) {
        printf("<%d", me);
        fprintf(stderr, "{%d", me);
        fflush(stdout);
        shmem_barrier_all();
        putchar_unlocked('0' + me);
        fflush(stdout);
        assert(write(STDOUT_FILENO, ">\n", 2) == 2);
        fputs("}\n", stderr);
    }
}

static void long_lines(void)
{
    setvbuf(stdout, NULL, me % 2 ? _IOFBF : _IONBF, 0);
    for (int count = 1; count <= 300000; count++)
        putchar(count % 100000 ? 'a' + me : '\n');
}

static void backwards(void)
{
    for (int pe = shmem_n_pes() - 1; pe >= 0; pe--) {
        if (pe == me)
            printf("%d\n", me);
        shmem_barrier_all();
    }
}

static void unfinished(void)
{
    printf("last words of %d", me);
    if (me == 0 && strcmp(argument, "locked") == 0)
        flockfile(stdout);
    shmem_barrier_all();
    if (me == 1 && strcmp(argument, "abort") == 0)
        abort();
    if (me == 1 && strcmp(argument, "finding") == 0)
        shmem_long_p(&counter, 1, -1);
    if (me == 1 && strcmp(argument, "exit") != 0)
        shmem_global_exit(5);
}

static void input(void)
{
    int number = 0;
    char byte;
    if (me == 0)
        printf("number? ");
    int count = scanf("%d", &number);
    printf("%d: %d %d %d\n", me, count, number, me ? (int)read(0, &byte, 1) : 0);
}

static void ends_during_read(void)
{
    if (me == 0)
        getchar();
    FILE *file = fopen(argument, "w");
    fputs("not flushed\n", file);
    puts("still printing");
    fflush(NULL);
    fputs("flushed at the end\n", file);
    shmem_global_exit(0);
}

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

static void ignore(int number)
{
    (void)number;
}

static void change(const char *what, const char *value)
{
    if (strcmp(what, "chdir") == 0)
        assert(chdir(value) == 0);
    if (strcmp(what, "setenv") == 0)
        setenv("FOLDER", value, 1);
    if (strcmp(what, "signal") == 0)
        signal(SIGUSR2, ignore);
    if (strcmp(what, "umask") == 0)
        umask(0123);
}

static void all_change(void)
{
    change(argument, "tests");
}

static void one_changes(void)
{
    if (me == 1)
        change(argument, "tests");
}

static void each_changes(void)
{
    change(argument, me % 2 ? "/" : "/usr");
}

static void no_change(void)
{
    for (int turn = 0; turn < shmem_n_pes(); turn++) {
        if (turn == me) {
            setlocale(LC_ALL, "C");
            setlocale(LC_ALL, "POSIX");
        }
        if (me == 1)
            umask(umask(0));
        shmem_barrier_all();
    }
}

static void devices(void)
{
    char word[8] = "nothing";
    FILE *in = fopen("/dev/stdin", "r"), *out = fopen("/dev/stdout", "w");
    for (int turn = shmem_n_pes(); turn--; shmem_barrier_all())
        if (turn == me)
            fprintf(out, "%d ", fscanf(in, "%7s", word));
    fclose(in);
    fclose(out);
    assert(freopen("/dev/stdout", "w", stderr));
    fprintf(stderr, "%s\n", word);
}

/* The usual way to send output to a file for a while. */
static void detour(void)
{
    int saved = dup(fileno(stdout));
    assert(freopen("/dev/null", "w", stdout));
    puts("lost");
    fflush(stdout);
    dup2(saved, fileno(stdout));
    close(saved);
    puts("back");
}

static void idle(void)
{
    char line[128];
    untouched[me] = 1;
    shmem_barrier_all();
    FILE *file = me ? NULL : fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", 4) == 0)
            printf("%d\n", atoi(line + 4));
    assert(shmem_char_g(&untouched[0], 0) == 1);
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

static void plugin(void)
{
    int (*count)(void) = (int (*)(void))dlsym(dlopen(argument, RTLD_NOW), "count");
    assert(count() >= 0);
}

/* The signal comes from inside the write. */
static void broken_pipe(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = exit}, NULL);
    shmem_finalize();
    for (;;)
        puts("nobody reads this");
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
    static const struct scenario scenarios[] = {SCENARIO(pieces),
                                                SCENARIO(long_lines),
                                                SCENARIO(backwards),
                                                SCENARIO(unfinished),
                                                SCENARIO(input),
                                                SCENARIO(ends_during_read),
                                                SCENARIO(orphans),
                                                SCENARIO(identity),
                                                SCENARIO(deep_stack),
                                                SCENARIO(all_change),
                                                SCENARIO(one_changes),
                                                SCENARIO(each_changes),
                                                SCENARIO(idle),
                                                SCENARIO(unwinding),
                                                SCENARIO(overflow),
                                                SCENARIO(keeps_memory),
                                                SCENARIO(critical),
                                                SCENARIO(lookup),
                                                SCENARIO(command),
                                                SCENARIO(plugin),
                                                SCENARIO(broken_pipe),
                                                SCENARIO(no_change),
                                                SCENARIO(devices),
                                                SCENARIO(detour),
                                                {0}};
    argument = argc > 2 ? argv[2] : "";
    return run_scenario(scenarios, argv[1]);
}
