/* `measure OSHRUN WORKLOADS TRACE_FILE [NAME...]` runs each workload at its usual size and at ten
 * times it, in each mode, and fails if the CPU time or the peak memory grows more than 15 times.
 *
 * A cost is that of the whole job, less that of the same job with no objects. This is C because a
 * child's peak memory starts at its parent's, and an interpreter's would hide the smaller jobs. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GROWTH = 10, MOST_GROWTH = 15, FEW_PES = 16 };
enum { ROUNDS = 3, MOST_ROUNDS = 9, MOST_CPU_SECONDS = 10 };

struct cost {
    double milliseconds, megabytes;
};

/* Less than this is within the noise of a launch, so the usual size counts as costing this much. */
static const struct cost least_cost = {4, 1};

static const struct mode {
    const char *name, *flag;
} modes[] = {{"default", NULL},
             {"--check", "--check"},
             {"--chaos", "--chaos=1"},
             {"--trace", "--trace"},
             {"--stats", "--stats"}};
enum { MODES = sizeof modes / sizeof *modes };

static const char *oshrun, *workloads, *trace_file;

struct job {
    const char *workload;
    const struct mode *mode;
    int pes, size;
};

static _Noreturn void become(struct job job)
{
    char pes[16], size[16];
    snprintf(pes, sizeof pes, "%d", job.pes);
    snprintf(size, sizeof size, "%d", job.size);
    const char *words[9] = {oshrun, "-np", pes}, **next = words + 3;
    if (job.mode->flag)
        *next++ = job.mode->flag;
    if (strcmp(job.mode->name, "--trace") == 0)
        *next++ = trace_file;
    *next++ = workloads;
    *next++ = job.workload;
    *next = size;
    /* On one core a wait yields at once. A spin would count other programs' delays as work. */
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    sched_setaffinity(0, sizeof core, &core);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    execv(oshrun, (char **)words);
    _exit(127);
}

static double in_milliseconds(struct timeval time)
{
    return 1e3 * (double)time.tv_sec + 1e-3 * (double)time.tv_usec;
}

/* Returns whether the job succeeded. */
static bool run(struct job job, struct cost *cost)
{
    unlink(trace_file); /* or this job would pay for dropping the last one's */
    pid_t child = fork();
    if (child == 0)
        become(job);
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        return false;
    cost->milliseconds = in_milliseconds(usage.ru_utime) + in_milliseconds(usage.ru_stime);
    cost->megabytes = (double)usage.ru_maxrss / 1024;
    return true;
}

static bool measure(struct job job, struct cost *cost)
{
    struct cost launch;
    if (!run((struct job){job.workload, job.mode, job.pes, 0}, &launch) || !run(job, cost))
        return false;
    cost->milliseconds = fmax(cost->milliseconds - launch.milliseconds, 0);
    cost->megabytes = fmax(cost->megabytes - launch.megabytes, 0);
    return true;
}

static int by_value(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

/* Prints one cell of the table: the medians of a few rounds, or of many if those miss. A round runs
 * the two sizes back to back, because the speed of a shared machine drifts. */
static bool grows_linearly(struct job usual, bool grows_pes)
{
    struct job large = usual;
    if (grows_pes)
        large.pes *= GROWTH;
    else
        large.size *= GROWTH;
    double times[MOST_ROUNDS], memories[MOST_ROUNDS];
    size_t rounds = 0;
    bool is_linear = false;
    while (rounds < MOST_ROUNDS && !is_linear) {
        struct cost of_usual, of_large;
        if (!measure(usual, &of_usual) || !measure(large, &of_large)) {
            printf(" %13s", "failed!");
            return false;
        }
        times[rounds] =
            of_large.milliseconds / fmax(of_usual.milliseconds, least_cost.milliseconds);
        memories[rounds] = of_large.megabytes / fmax(of_usual.megabytes, least_cost.megabytes);
        rounds++;
        is_linear = (rounds == ROUNDS || rounds == MOST_ROUNDS) &&
                    fmax(median(times, rounds), median(memories, rounds)) <= MOST_GROWTH;
    }
    printf(" %6.1f %5.1f%c", median(times, rounds), median(memories, rounds),
           is_linear ? ' ' : '!');
    return is_linear;
}

static bool is_chosen(const char *name, char **names)
{
    for (char **chosen = names; *chosen; chosen++)
        if (strcmp(*chosen, name) == 0)
            return true;
    return !*names;
}

/* The list of workloads is its standard input. */
int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    oshrun = argv[1];
    workloads = argv[2];
    trace_file = argv[3];
    printf("%-18s %6s", "time, memory", "size");
    for (int mode = 0; mode < MODES; mode++)
        printf(" %12s ", modes[mode].name);
    putchar('\n');

    int rows = 0, misses = 0;
    for (char name[64], size[16], grows_pes; scanf("%63s %15s %c", name, size, &grows_pes) == 3;) {
        if (!is_chosen(name, argv + 4))
            continue;
        printf("%-18s %6s", name, size);
        struct job usual = {name, modes, grows_pes == '1' ? FEW_PES : 2,
                            (int)strtol(size, NULL, 10)};
        for (; usual.mode < modes + MODES; usual.mode++)
            misses += !grows_linearly(usual, grows_pes == '1');
        putchar('\n');
        fflush(stdout);
        rows++;
    }
    printf("%d of %d failed or grew more than %d times\n", misses, rows * MODES, MOST_GROWTH);
    return misses || !rows;
}
