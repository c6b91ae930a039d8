/* PEs that share the job's output and input. */
#include "scenario.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

static const char *argument;
static long counter;

static void pieces(void)
{
    for (int line = 0; line < 20; line++) {
        printf("<%d", me);
        shmem_barrier_all();
        putchar_unlocked('0' + me);
        puts(">");
    }
}

/* Longer than any buffer, and with the PEs in step. */
static void long_lines(void)
{
    setvbuf(stdout, NULL, me % 2 ? _IOFBF : _IOLBF, 0);
    for (int count = 1; count <= 300000; count++) {
        putchar(count % 100000 ? 'a' + me : '\n');
        if (count % 7001 == 0)
            shmem_barrier_all();
    }
}

static void print_own_piece(void)
{
    static const char block[1 << 14];
    if (strcmp(argument, "stderr") == 0)
        fprintf(stderr, "%d ", me);
    else if (strcmp(argument, "write") == 0)
        assert(write(STDOUT_FILENO, (char[]){(char)('0' + me), ' '}, 2) == 2);
    else if (strcmp(argument, "dprintf") == 0)
        dprintf(STDOUT_FILENO, "%d ", me);
    else
        printf("%d ", me);
    if (strcmp(argument, "block") == 0)
        fwrite(block, 1, sizeof block - 2, stdout);
    if (strcmp(argument, "unbuffered") != 0)
        fflush(strcmp(argument, "all") ? stdout : NULL);
}

/* In turn, by a barrier and then by a flag that a put sets. */
static void row(void)
{
    if (strcmp(argument, "unbuffered") == 0)
        setvbuf(stdout, NULL, _IONBF, 0);
    for (int pe = shmem_n_pes() - 1; pe >= 0; pe--, shmem_barrier_all())
        if (pe == me)
            print_own_piece();
    while (me && !*(volatile long *)&counter)
        sched_yield();
    print_own_piece();
    shmem_long_p(&counter, 1, (me + 1) % shmem_n_pes());
    while (!*(volatile long *)&counter)
        sched_yield();
}

/* A get does not synchronize, so it must not let the line out. */
static void interrupted_line(void)
{
    if (me == 0) {
        fputs("begun ", stderr);
        *(volatile long *)shmem_ptr(&counter, 1) = 1;
        while (shmem_long_g(&counter, 1) != 2)
            sched_yield();
        fputs("and ended\n", stderr);
    } else {
        while (!*(volatile long *)&counter)
            sched_yield();
        fputs("another\n", stderr);
        *(volatile long *)&counter = 2;
    }
}

/* It goes on only once the reader has seen the unfinished line. */
static void progress(void)
{
    if (me == 0)
        fputs("\r50%", stderr);
    while (access(argument, F_OK) != 0)
        usleep(1000);
}

static void before_child(void)
{
    if (me == 1) {
        fputs("errors: ", stderr);
        assert(system("printf 'none, '") == 0);
        printf("host: ");
        fflush(stdout);
        assert(system("echo name") == 0);
    }
}

static void failed_write(void)
{
    printf("result");
    int error = fflush(stdout) ? errno : 0;
    fprintf(stderr, "%s %d\n", strerror(error), (int)write(STDOUT_FILENO, "x", 1));
}

/* Each line has 4 KiB, and its numbers in the first 12 bytes. */
static void flood(void)
{
    static char padding[4096 - 12];
    memset(padding, '.', sizeof padding - 1);
    for (long line = 0; line != atol(argument); line++)
        printf("%d %-10ld%s\n", me, line, padding);
    shmem_barrier_all();
}

static void flood_behind_pe_0(void)
{
    if (me == 0)
        shmem_barrier_all();
    else
        flood();
}

static void hung_up(void)
{
    printf("held by %d\n", me);
    shmem_barrier_all();
    if (me == 0)
        fclose(fopen(argument, "w"));
    pause();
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
    FILE *file = fopen(me ? argument : "reader", "w");
    fputs("not flushed\n", file);
    shmem_barrier_all();
    if (me == 0)
        getchar();
    puts("still printing");
    fflush(NULL);
    fputs("flushed at the end\n", file);
    shmem_global_exit(0);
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

/* The signal comes from inside the write. */
static void broken_pipe(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = exit}, NULL);
    shmem_finalize();
    for (;;)
        puts("nobody reads this");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(pieces),
                                                SCENARIO(long_lines),
                                                SCENARIO(backwards),
                                                SCENARIO(unfinished),
                                                SCENARIO(input),
                                                SCENARIO(ends_during_read),
                                                SCENARIO(devices),
                                                SCENARIO(detour),
                                                SCENARIO(broken_pipe),
                                                SCENARIO(row),
                                                SCENARIO(interrupted_line),
                                                SCENARIO(progress),
                                                SCENARIO(before_child),
                                                SCENARIO(failed_write),
                                                SCENARIO(flood),
                                                SCENARIO(flood_behind_pe_0),
                                                SCENARIO(hung_up),
                                                {0}};
    argument = argc > 2 ? argv[2] : "";
    return run_scenario(scenarios, argv[1]);
}
