/* The clocks and sleeps of a job with a machine, or under --explore or --replay. No other job is
 * bound to these.
 *
 * Each clock goes on from the whole second at which the job began. A PE's CPU time is its modelled
 * time less its sleeps, since a real library spins while it waits. */
#include "core/job/model.h"
#include "core/job/repetition.h"
#include "process/kernel/cpu_time.h"
#include "process/libc/replacement.h"
#include "process/signals/interruptions.h"
#include "process/state.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000 };

/* About a century, so that sums of times do not overflow. */
#define MOST_SECONDS INT64_C(3000000000)

static time_t origins[CLOCK_TAI + 1]; /* by clock */

static void find_origins(void)
{
    for (clockid_t clock = 0; clock <= CLOCK_TAI; clock++) {
        struct timespec time = {0};
        /* A coarse clock may be a second behind its fine one. */
        clock_gettime(clock == CLOCK_REALTIME_COARSE    ? CLOCK_REALTIME
                      : clock == CLOCK_MONOTONIC_COARSE ? CLOCK_MONOTONIC
                                                        : clock,
                      &time);
        origins[clock] = time.tv_sec;
        if (active_repetition) {
            bool is_date =
                clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
            origins[clock] = is_date ? active_repetition->date : 1;
        }
    }
}

static bool pass_time(uint64_t nanoseconds, bool is_over)
{
    return active_repetition ? active_repetition->sleep(nanoseconds)
                             : active_model->sleep(nanoseconds, is_over);
}

static bool is_cpu_clock(clockid_t clock)
{
    return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

static bool is_modelled(clockid_t clock)
{
    return is_in_pe() && clock >= 0 && (clock <= CLOCK_BOOTTIME || clock == CLOCK_TAI);
}

static int64_t nanoseconds_of(struct timespec time)
{
    return MAX(MIN(time.tv_sec, MOST_SECONDS), -1) * SECOND + time.tv_nsec;
}

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static struct timeval timeval_of(int64_t nanoseconds)
{
    return (struct timeval){nanoseconds / SECOND, nanoseconds % SECOND / MICROSECOND};
}

static bool is_valid(const struct timespec *time)
{
    return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

static int64_t read_modelled(clockid_t clock)
{
    static pthread_once_t has_origins = PTHREAD_ONCE_INIT;
    pthread_once(&has_origins, find_origins);
    struct model_times times = active_repetition
                                   ? (struct model_times){active_repetition->read_clock(), 0}
                                   : active_model->read_clock();
    return is_cpu_clock(clock) ? (int64_t)(times.elapsed - MIN(times.asleep, times.elapsed))
                               : origins[clock] * SECOND + (int64_t)times.elapsed;
}

static int own_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_modelled(clock))
        return clock_gettime(clock, time);
    *time = timespec_of(read_modelled(clock));
    return 0;
}

static int64_t read_any(clockid_t clock)
{
    struct timespec time = {0};
    own_clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

static int own_gettimeofday(struct timeval *time, struct timezone *zone)
{
    if (time)
        *time = timeval_of(read_any(CLOCK_REALTIME));
    if (zone)
        *zone = (struct timezone){0};
    return 0;
}

static time_t own_time(time_t *result)
{
    time_t seconds = read_any(CLOCK_REALTIME) / SECOND;
    if (result)
        *result = seconds;
    return seconds;
}

static int own_timespec_get(struct timespec *time, int base)
{
    return base == TIME_UTC && own_clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

static clock_t own_clock(void)
{
    return read_any(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC);
}

static int own_getrusage(__rusage_who_t who, struct rusage *usage)
{
    int result = cpu_time_getrusage(who, usage);
    if (result == 0 && who != RUSAGE_CHILDREN && is_in_pe()) {
        usage->ru_utime = timeval_of(read_modelled(CLOCK_PROCESS_CPUTIME_ID));
        usage->ru_stime = (struct timeval){0};
    }
    return result;
}

static clock_t own_times(struct tms *result)
{
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    if (result) {
        cpu_time_times(result);
        result->tms_utime = read_any(CLOCK_PROCESS_CPUTIME_ID) / tick;
        result->tms_stime = 0;
    }
    return read_any(CLOCK_MONOTONIC) / tick;
}

/* Returns 0 or the error. A real sleep that a signal cuts short still counts in full. */
static int own_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                               struct timespec *left)
{
    if (!is_modelled(clock) || is_cpu_clock(clock) || !is_valid(time))
        return resuming_clock_nanosleep(clock, flags, time, left);
    bool is_absolute = flags & TIMER_ABSTIME;
    int64_t length = nanoseconds_of(*time) - (is_absolute ? read_modelled(clock) : 0);
    struct timespec real = timespec_of(MAX(length, 0));
    pthread_testcancel();
    if (!pass_time((uint64_t)MAX(length, 0), false))
        return 0;
    int error = resuming_clock_nanosleep(CLOCK_MONOTONIC, 0, &real, is_absolute ? NULL : left);
    pass_time(0, true);
    return error;
}

static int own_nanosleep(const struct timespec *length, struct timespec *left)
{
    int error = own_clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static int sleep_for(int64_t nanoseconds)
{
    struct timespec length = timespec_of(nanoseconds);
    return own_nanosleep(&length, NULL);
}

static unsigned own_sleep(unsigned seconds)
{
    struct timespec left = {0};
    return own_nanosleep(&(struct timespec){seconds, 0}, &left) ? (unsigned)left.tv_sec : 0;
}

static int own_usleep(useconds_t microseconds)
{
    return sleep_for((int64_t)microseconds * MICROSECOND);
}

static int own_thrd_sleep(const struct timespec *length, struct timespec *left)
{
    int error = own_clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

/* The main thread may be polling. The others yield while a runtime has no work for them. */
static int own_sched_yield(void)
{
    return is_in_pe() && this_thread->is_main && !pass_time(0, false) ? 0 : sched_yield();
}

static void own_thrd_yield(void)
{
    own_sched_yield();
}

/* With no descriptors, these four are old ways to sleep. A mask of signals asks for more. */
static int own_poll(struct pollfd *descriptors, nfds_t count, int milliseconds)
{
    return count || milliseconds < 0 ? resuming_poll(descriptors, count, milliseconds)
                                     : sleep_for((int64_t)milliseconds * MILLISECOND);
}

static int own_select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                      struct timeval *limit)
{
    if ((count && (reads || writes || errors)) || !limit || limit->tv_sec < 0 || limit->tv_usec < 0)
        return resuming_select(count, reads, writes, errors, limit);
    int result = sleep_for(MIN(limit->tv_sec, MOST_SECONDS) * SECOND +
                           MIN(limit->tv_usec, MOST_SECONDS) * MICROSECOND);
    *limit = (struct timeval){0};
    return result;
}

static int own_ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *limit,
                     const sigset_t *mask)
{
    return count || !limit || mask ? resuming_ppoll(descriptors, count, limit, mask)
                                   : own_nanosleep(limit, NULL);
}

static int own_pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                       const struct timespec *limit, const sigset_t *mask)
{
    return (count && (reads || writes || errors)) || !limit || mask
               ? resuming_pselect(count, reads, writes, errors, limit, mask)
               : own_nanosleep(limit, NULL);
}

/* A wait for another thread is real, but its deadline is in modelled time. So it waits for as long
 * as is left, and if that runs out, the clock moves to the deadline. */
struct timed_wait {
    struct timespec deadline; /* for the kernel */
    int64_t length;
};

static struct timed_wait translate(clockid_t clock, const struct timespec *deadline)
{
    struct timespec real;
    if (!is_modelled(clock) || !is_valid(deadline) || clock_gettime(clock, &real) != 0)
        return (struct timed_wait){*deadline, 0};
    int64_t length = nanoseconds_of(*deadline) - read_modelled(clock);
    length = MAX(length, 0);
    return (struct timed_wait){timespec_of(nanoseconds_of(real) + length), length};
}

static int conclude(struct timed_wait wait, int error)
{
    if (error == ETIMEDOUT && wait.length)
        pass_time((uint64_t)wait.length, true);
    return error;
}

static int own_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      clockid_t clock, const struct timespec *deadline)
{
    struct timed_wait wait = translate(clock, deadline);
    return conclude(wait, pthread_cond_clockwait(condition, mutex, clock, &wait.deadline));
}

/* A condition does not tell its clock, but the two are decades apart. */
static int own_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      const struct timespec *deadline)
{
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    struct timed_wait wait =
        translate(deadline->tv_sec > date.tv_sec / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC, deadline);
    return conclude(wait, pthread_cond_timedwait(condition, mutex, &wait.deadline));
}

static int own_pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                       const struct timespec *deadline)
{
    struct timed_wait wait = translate(clock, deadline);
    return conclude(wait, pthread_mutex_clocklock(mutex, clock, &wait.deadline));
}

static int own_pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    return own_pthread_mutex_clocklock(mutex, CLOCK_REALTIME, deadline);
}

static int own_sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    struct timed_wait wait = translate(clock, deadline);
    if (sem_clockwait(semaphore, clock, &wait.deadline) == 0)
        return 0;
    errno = conclude(wait, errno);
    return -1;
}

static int own_sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    return own_sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

static int own_cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    struct timed_wait wait = translate(CLOCK_REALTIME, deadline);
    int result = cnd_timedwait(condition, mutex, &wait.deadline);
    conclude(wait, result == thrd_timedout ? ETIMEDOUT : 0);
    return result;
}

/* libstdc++ waits for a future with a raw futex, whose deadline comes from a modelled clock. Like
 * libc's, this passes six arguments on, however many were given. */
static long own_syscall(long number, ...)
{
    void *given[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t index = 0; index < COUNT_OF(given); index++)
        given[index] = va_arg(arguments, void *);
    va_end(arguments);
    int operation = (int)(intptr_t)given[1];
    struct timed_wait wait = {0};
    if (number == SYS_futex && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && given[3]) {
        wait = translate(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                         given[3]);
        given[3] = &wait.deadline;
    }
    long result = syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (result < 0)
        errno = conclude(wait, errno);
    return result;
}

const struct replacement modelled_time_replacements[] = {
    REPLACE(clock_gettime, own_clock_gettime),
    REPLACE(gettimeofday, own_gettimeofday),
    REPLACE(time, own_time),
    REPLACE(timespec_get, own_timespec_get),
    REPLACE(clock, own_clock),
    REPLACE(getrusage, own_getrusage),
    REPLACE(times, own_times),
    REPLACE(clock_nanosleep, own_clock_nanosleep),
    REPLACE(nanosleep, own_nanosleep),
    REPLACE(sleep, own_sleep),
    REPLACE(usleep, own_usleep),
    REPLACE(thrd_sleep, own_thrd_sleep),
    REPLACE(poll, own_poll),
    REPLACE(select, own_select),
    REPLACE(ppoll, own_ppoll),
    REPLACE(pselect, own_pselect),
    REPLACE(sched_yield, own_sched_yield),
    REPLACE(thrd_yield, own_thrd_yield),
    REPLACE(pthread_cond_clockwait, own_pthread_cond_clockwait),
    REPLACE(pthread_cond_timedwait, own_pthread_cond_timedwait),
    REPLACE(pthread_mutex_clocklock, own_pthread_mutex_clocklock),
    REPLACE(pthread_mutex_timedlock, own_pthread_mutex_timedlock),
    REPLACE(sem_clockwait, own_sem_clockwait),
    REPLACE(sem_timedwait, own_sem_timedwait),
    REPLACE(cnd_timedwait, own_cnd_timedwait),
    REPLACE(syscall, own_syscall),
    {0},
};
