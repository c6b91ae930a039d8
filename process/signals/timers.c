#include "process/signals/timers.h"

#include "core/findings/finding.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/signals/delivery.h"
#include "process/state.h"

#include <sys/time.h>
#include <uthash.h>

enum { MICROSECONDS = 1000000 };

struct addressee {
    struct pe *pe;
    union sigval value;
};

/* Those of setitimer, by their numbers there. */
enum { INTERVAL_TIMERS = 3 };
static struct timers {
    timer_t handles[INTERVAL_TIMERS];
    _Atomic bool exists[INTERVAL_TIMERS];
    struct addressee addressee;
    /* No signal of an earlier setting may come once the alarm has been set anew. */
    _Atomic uint64_t alarm_not_before;
    _Atomic bool is_posting;
    struct call cpu_timer; /* that set the latest timer of CPU time */
    _Atomic bool counts_cpu_time, has_warned;
} * by_pe;

/* A signal may outlast its timer, so these are kept, one for each PE and value. */
struct known_addressee {
    struct addressee addressee;
    UT_hash_handle hh;
};

static struct known_addressee *addressees;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void timers_prepare(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
}

void timers_expire(const siginfo_t *details)
{
    const struct addressee *addressee = details->si_value.sival_ptr;
    struct timers *timers = &by_pe[addressee->pe->number];
    siginfo_t own = *details;
    own.si_value = addressee->value;
    if (addressee != &timers->addressee) {
        delivery_post(addressee->pe, &own);
        return;
    }
    timers->is_posting = true;
    if (details->si_signo != SIGALRM || os_nanoseconds() >= timers->alarm_not_before)
        delivery_post(addressee->pe,
                      &(siginfo_t){.si_signo = details->si_signo, .si_code = SI_KERNEL});
    timers->is_posting = false;
}

/* The kernel has no clock for some of a process's threads, so it is that of the calling one. */
static clockid_t own_clock(clockid_t clock)
{
    return clock == CLOCK_PROCESS_CPUTIME_ID && job.npes > 1 ? CLOCK_THREAD_CPUTIME_ID : clock;
}

void timers_note_threads(const struct pe *pe)
{
    struct timers *timers = &by_pe[pe->number];
    if (!timers->counts_cpu_time || is_in_child() || atomic_exchange(&timers->has_warned, true))
        return;
    struct finding *finding = finding_new(
        FINDING_SHARED_PROCESS, "this timer of CPU time counts only one of the PE's threads");
    finding_site(finding, pe->number, timers->cpu_timer);
    finding_help(finding, "it will expire late or never; use a timer of real time, or read "
                          "`clock`, which counts them all");
    finding_warn(finding);
}

static void note_cpu_timer(struct call call, bool is_set)
{
    by_pe[this_pe->number].cpu_timer = call;
    by_pe[this_pe->number].counts_cpu_time = is_set && job.npes > 1;
    if (own_state()->thread_count > 1)
        timers_note_threads(this_pe);
}

static int create(clockid_t clock, int number, struct addressee *addressee, timer_t *handle)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, .sigev_value.sival_ptr = addressee};
    event._sigev_un._tid = job_pid;
    return timer_create(own_clock(clock), &event, handle);
}

static int own_timer_create(clockid_t clock, struct sigevent *event, timer_t *handle)
{
    if (!is_in_pe() || (event && event->sigev_notify != SIGEV_SIGNAL))
        return OWN_LIBC(timer_create)(is_in_pe() ? own_clock(clock) : clock, event, handle);
    if (clock == CLOCK_PROCESS_CPUTIME_ID)
        note_cpu_timer(CALL_OF("timer_create"), true);
    struct addressee wanted = {this_pe,
                               event ? event->sigev_value : (union sigval){.sival_ptr = 0}};
    struct known_addressee *known;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, addressees, &wanted, sizeof wanted, known);
    if (!known) {
        known = allocate(1, sizeof *known);
        known->addressee = wanted;
        HASH_ADD(hh, addressees, addressee, sizeof wanted, known);
    }
    pthread_mutex_unlock(&lock);
    return create(clock, event ? event->sigev_signo : SIGALRM, &known->addressee, handle);
}

static struct timespec timespec_of(struct timeval time)
{
    return (struct timespec){time.tv_sec, time.tv_usec * 1000};
}

/* Rounded up, so that a timer that runs does not seem to be off. */
static struct timeval timeval_of(struct timespec time)
{
    long microseconds = (time.tv_nsec + 999) / 1000;
    return (struct timeval){time.tv_sec + microseconds / MICROSECONDS, microseconds % MICROSECONDS};
}

static bool is_own_timer(__itimer_which_t which)
{
    return (unsigned)which < INTERVAL_TIMERS && is_in_pe();
}

static int own_getitimer(__itimer_which_t which, struct itimerval *result)
{
    if (!is_own_timer(which))
        return getitimer(which, result);
    struct itimerspec left = {0};
    if (by_pe[this_pe->number].exists[which])
        timer_gettime(by_pe[this_pe->number].handles[which], &left);
    *result = (struct itimerval){timeval_of(left.it_interval), timeval_of(left.it_value)};
    return 0;
}

/* A signal that the supervisor has posted by then arrives with the caller's next system call. */
static void forget_alarm(struct timers *timers, struct timespec next)
{
    enum { LONGEST_SECONDS = INT32_MAX };
    bool is_soon =
        (next.tv_sec || next.tv_nsec) && next.tv_sec >= 0 && next.tv_sec < LONGEST_SECONDS;
    timers->alarm_not_before =
        is_soon ? os_nanoseconds() + (uint64_t)(next.tv_sec * 1000 * MICROSECONDS + next.tv_nsec)
                : UINT64_MAX;
    while (timers->is_posting)
        sched_yield();
}

void timers_prepare_exec(void)
{
    struct itimerval left;
    if (own_getitimer(ITIMER_REAL, &left) == 0 && timerisset(&left.it_value))
        setitimer(ITIMER_REAL, &left, NULL);
}

static int own_setitimer(__itimer_which_t which, const struct itimerval *wanted,
                         struct itimerval *old)
{
    static const int numbers[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    if (!is_own_timer(which))
        return setitimer(which, wanted, old);
    struct timers *timers = &by_pe[this_pe->number];
    struct itimerspec setting = {0};
    if (wanted)
        setting =
            (struct itimerspec){timespec_of(wanted->it_interval), timespec_of(wanted->it_value)};
    if (old)
        own_getitimer(which, old);
    timers->addressee.pe = this_pe;
    if (!timers->exists[which] &&
        create(which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, numbers[which],
               &timers->addressee, &timers->handles[which]) != 0)
        return -1;
    timers->exists[which] = true;
    if (which == ITIMER_REAL)
        forget_alarm(timers, setting.it_value);
    else
        note_cpu_timer(CALL_OF("setitimer"), wanted && timerisset(&wanted->it_value));
    return timer_settime(timers->handles[which], 0, &setting, NULL);
}

/* To the nearest second, as the kernel has it. */
static unsigned own_alarm(unsigned seconds)
{
    struct itimerval old = {0};
    own_setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds}, &old);
    struct timeval left = old.it_value;
    return (unsigned)left.tv_sec +
           (left.tv_sec ? left.tv_usec >= MICROSECONDS / 2 : left.tv_usec > 0);
}

static useconds_t own_ualarm(useconds_t first, useconds_t interval)
{
    struct itimerval old;
    if (own_setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, &old) != 0)
        return (useconds_t)-1;
    return (useconds_t)(old.it_value.tv_sec * MICROSECONDS + old.it_value.tv_usec);
}

const struct replacement timer_replacements[] = {
    REPLACE(timer_create, own_timer_create),
    REPLACE(getitimer, own_getitimer),
    REPLACE(setitimer, own_setitimer),
    REPLACE(alarm, own_alarm),
    REPLACE(ualarm, own_ualarm),
    {0},
};
