#include "process/kernel/cpu_time.h"

#include "core/memory.h"
#include "core/system/os_signals.h"
#include "process/kernel/resident.h"
#include "process/libc/replacement.h"
#include "process/state.h"
#include "process/tasks.h"

#include <sched.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/times.h>
#include <time.h>

enum { USER_TIME, SYSTEM_TIME, LARGEST_SIZE };
enum { MICROSECONDS = 1000000, NANOSECONDS = 1000000000 };

/* The fields of a struct rusage as numbers, with the two times in microseconds. */
enum { USAGE_FIELDS = 16 };
struct usage {
    _Atomic int64_t fields[USAGE_FIELDS];
};

static struct totals {
    struct usage ended_threads, reaped_children;
    _Atomic unsigned ends_begun, ends_done; /* while they differ, a thread is moving to the total */
} * by_pe;

void cpu_time_prepare(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
}

static int64_t microseconds_of(struct timeval time)
{
    return time.tv_sec * MICROSECONDS + time.tv_usec;
}

static struct timeval timeval_of(int64_t microseconds)
{
    return (struct timeval){microseconds / MICROSECONDS, microseconds % MICROSECONDS};
}

/* The counts follow the two times, and are all as long as the first. */
static long *counts_of(struct rusage *usage)
{
    return (long *)(void *)((char *)usage + offsetof(struct rusage, ru_maxrss));
}

static void add_to_total(struct usage *total, struct rusage usage)
{
    total->fields[USER_TIME] += microseconds_of(usage.ru_utime);
    total->fields[SYSTEM_TIME] += microseconds_of(usage.ru_stime);
    total->fields[LARGEST_SIZE] = MAX(total->fields[LARGEST_SIZE], usage.ru_maxrss);
    for (int field = LARGEST_SIZE + 1; field < USAGE_FIELDS; field++)
        total->fields[field] += counts_of(&usage)[field - LARGEST_SIZE];
}

static struct rusage with_total(struct rusage usage, const struct usage *total)
{
    usage.ru_utime = timeval_of(microseconds_of(usage.ru_utime) + total->fields[USER_TIME]);
    usage.ru_stime = timeval_of(microseconds_of(usage.ru_stime) + total->fields[SYSTEM_TIME]);
    usage.ru_maxrss = MAX(usage.ru_maxrss, total->fields[LARGEST_SIZE]);
    for (int field = LARGEST_SIZE + 1; field < USAGE_FIELDS; field++)
        counts_of(&usage)[field - LARGEST_SIZE] += total->fields[field];
    return usage;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* Reading the clock brings the kernel's figures up to date. */
static struct rusage usage_of_thread(void)
{
    struct rusage usage;
    read_clock(CLOCK_THREAD_CPUTIME_ID);
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

/* A handler that read the time meanwhile would wait for ever. */
void cpu_time_end_thread(void)
{
    struct totals *totals = &by_pe[this_pe->number];
    sigset_t mask;
    block_all_signals(&mask);
    totals->ends_begun++;
    own_task()->counted_id = 0;
    add_to_total(&totals->ended_threads, usage_of_thread());
    totals->ends_done++;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* Whether a sum is to be taken again, since a thread may be in it twice or not at all. */
static bool has_thread_ended(const struct totals *totals, unsigned ends_before)
{
    if (totals->ends_begun == ends_before)
        return false;
    sched_yield();
    return true;
}

void cpu_time_add_child(const struct rusage *usage)
{
    add_to_total(&by_pe[this_pe->number].reaped_children, *usage);
}

/* The kernel numbers a thread's clock so: pthread_getcpuclockid does the same. */
static clockid_t clock_of_thread(pid_t id, enum cpu_clock clock)
{
    enum { OF_THREAD = 4, IN_USER_MODE = 1, SCHEDULED = 2, ID_SHIFT = 3 };
    return (clockid_t)(~(unsigned)id << ID_SHIFT | OF_THREAD |
                       (clock == CPU_CLOCK_USER ? IN_USER_MODE : SCHEDULED));
}

static int64_t nanoseconds_of_threads(const struct pe *pe, enum cpu_clock clock, pid_t left_out)
{
    int64_t total = 0;
    for (const struct task *task = pe->process->tasks; task; task = task->next) {
        pid_t id = task->counted_id;
        total += id && id != left_out ? read_clock(clock_of_thread(id, clock)) : 0;
    }
    return total;
}

int64_t cpu_time_of(const struct pe *pe, enum cpu_clock clock)
{
    const struct totals *totals = &by_pe[pe->number];
    const _Atomic int64_t *ended = totals->ended_threads.fields;
    int64_t total;
    unsigned ends;
    do {
        ends = totals->ends_done;
        total = (ended[USER_TIME] + (clock == CPU_CLOCK_USER ? 0 : ended[SYSTEM_TIME])) * 1000 +
                nanoseconds_of_threads(pe, clock, 0);
    } while (has_thread_ended(totals, ends));
    return total;
}

static int own_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_PROCESS_CPUTIME_ID || !is_in_pe())
        return clock_gettime(clock, time);
    int64_t total = cpu_time_of(this_pe, CPU_CLOCK_TOTAL);
    *time = (struct timespec){total / NANOSECONDS, total % NANOSECONDS};
    return 0;
}

static int own_clock_getcpuclockid(pid_t id, clockid_t *clock)
{
    if (!is_in_pe() || (id && id != id_of_pe(this_pe)))
        return clock_getcpuclockid(id, clock);
    *clock = CLOCK_PROCESS_CPUTIME_ID;
    return 0;
}

static clock_t own_clock(void)
{
    struct timespec time;
    own_clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * CLOCKS_PER_SEC + time.tv_nsec / (NANOSECONDS / CLOCKS_PER_SEC);
}

/* Of the PE's other living threads the kernel tells only the time, which counts as the user's. */
static struct rusage usage_of_pe(void)
{
    const struct totals *totals = &by_pe[this_pe->number];
    struct rusage usage;
    unsigned ends;
    do {
        ends = totals->ends_done;
        usage = with_total(usage_of_thread(), &totals->ended_threads);
        int64_t others = nanoseconds_of_threads(this_pe, CPU_CLOCK_TOTAL, this_thread->kernel_id);
        usage.ru_utime = timeval_of(microseconds_of(usage.ru_utime) + others / 1000);
    } while (has_thread_ended(totals, ends));
    return usage;
}

static struct rusage usage_of_children(void)
{
    return with_total((struct rusage){0}, &by_pe[this_pe->number].reaped_children);
}

int cpu_time_getrusage(__rusage_who_t who, struct rusage *usage)
{
    if (!is_in_pe() || (who != RUSAGE_SELF && who != RUSAGE_CHILDREN))
        return getrusage(who, usage);
    *usage = who == RUSAGE_SELF ? usage_of_pe() : usage_of_children();
    if (who == RUSAGE_SELF && job.npes > 1)
        usage->ru_maxrss =
            resident_peak(usage->ru_minflt + usage->ru_majflt,
                          microseconds_of(usage->ru_utime) + microseconds_of(usage->ru_stime));
    return 0;
}

static clock_t ticks_of(struct timeval time)
{
    return microseconds_of(time) / (MICROSECONDS / sysconf(_SC_CLK_TCK));
}

/* Given a place for the times, the kernel would add up those of all PEs. */
clock_t cpu_time_times(struct tms *result)
{
    if (!is_in_pe())
        return times(result);
    struct rusage own = usage_of_pe(), children = usage_of_children();
    if (result)
        *result = (struct tms){ticks_of(own.ru_utime), ticks_of(own.ru_stime),
                               ticks_of(children.ru_utime), ticks_of(children.ru_stime)};
    return times(NULL);
}

const struct replacement cpu_time_replacements[] = {
    REPLACE(clock, own_clock),
    REPLACE(clock_gettime, own_clock_gettime),
    REPLACE(clock_getcpuclockid, own_clock_getcpuclockid),
    REPLACE(getrusage, cpu_time_getrusage),
    REPLACE(times, cpu_time_times),
    {0},
};
