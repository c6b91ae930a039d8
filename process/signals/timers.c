#include "process/signals/timers.h"

#include "core/memory.h"
#include "core/system/os.h"
#include "core/system/os_signals.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/cpu_timers.h"
#include "process/signals/delivery.h"
#include "process/state.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { MICROSECONDS = 1000000 };

/* A debugger passes it on in silence. */
enum { GAUGE_SIGNAL = SIGVTALRM };

/* After those of setitimer, by their numbers there. */
enum {
    TIMER_SOFT_LIMIT = ITIMER_PROF + 1,
    TIMER_HARD_LIMIT,
    TIMER_CREATED,
    TIMER_TAKEN,
    TIMER_UNUSED
};

/* A signal may outlast its timer, so one is never freed: as TIMER_UNUSED it is there to be taken
 * again. */
struct timer {
    _Atomic int purpose;
    unsigned generation; /* how often it has been deleted */
    struct pe *pe;
    timer_t handle; /* the program's; for CPU time it runs only to pass an expiry on */
    struct sigevent event;
    bool counts_cpu_time;
    struct cpu_timer cpu;
    uint64_t not_before; /* no signal of an earlier setting may come once the alarm is set anew */
    _Atomic int overrun;
    struct timer *next;
};

/* A signal that was posted before a timer changed arrives as the lock is given up. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_timers(sigset_t *mask)
{
    block_all_signals(mask);
    pthread_mutex_lock(&lock);
}

static void unlock_timers(const sigset_t *mask)
{
    int saved_errno = errno;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    errno = saved_errno;
}

/* A signal carries its timer's address, with the generation in the low bits. */
enum { GENERATIONS = _Alignof(max_align_t) };

static void *tag_of(struct timer *timer)
{
    return (char *)timer + timer->generation % GENERATIONS;
}

static void notify(struct timer *timer, int overrun)
{
    siginfo_t details = {.si_signo = timer->event.sigev_signo, .si_code = SI_KERNEL};
    if (timer->purpose == TIMER_CREATED) {
        details.si_code = SI_TIMER;
        details.si_timerid = (int)(intptr_t)timer->handle;
        details.si_overrun = overrun;
        details.si_value = timer->event.sigev_value;
    }
    if (timer->event.sigev_notify == SIGEV_SIGNAL) {
        delivery_post(timer->pe, &details);
    } else {
        timer->overrun = overrun;
        timer_settime(timer->handle, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    }
}

void timers_expire(const siginfo_t *details)
{
    char *tag = details->si_value.sival_ptr;
    struct timer *timer = (void *)(tag - (uintptr_t)tag % GENERATIONS);
    sigset_t mask;
    lock_timers(&mask);
    bool is_current =
        timer->purpose < TIMER_TAKEN && !timer->pe->process->is_ending && tag == tag_of(timer);
    int count = !is_current              ? 0
                : timer->counts_cpu_time ? cpu_timer_count_expiries(&timer->cpu)
                                         : os_nanoseconds() >= timer->not_before;
    if (count)
        notify(timer, timer->counts_cpu_time ? count - 1 : details->si_overrun);
    unlock_timers(&mask);
}

static struct timer *find_created(timer_t handle)
{
    struct timer *timer = own_state()->timers;
    while (timer && !(timer->purpose == TIMER_CREATED && timer->handle == handle))
        timer = timer->next;
    return timer && is_in_pe() ? timer : NULL;
}

static struct timer *find_for(int purpose)
{
    struct timer *timer = own_state()->timers;
    while (timer && timer->purpose != purpose)
        timer = timer->next;
    return timer;
}

void timers_note_delivery(const siginfo_t *details)
{
    struct timer *timer = find_created((timer_t)(intptr_t)details->si_timerid);
    if (timer)
        timer->overrun = details->si_overrun;
}

static int create_for_supervisor(clockid_t clock, int number, struct timer *timer, timer_t *handle)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = number,
                             .sigev_value.sival_ptr = tag_of(timer)};
    event._sigev_un._tid = job_pid;
    return timer_create(clock, &event, handle);
}

/* For the caller to fill in. Until it has a purpose, nobody else finds it. A handler that has
 * interrupted malloc may call alarm, so the few like that come from the kernel. */
static struct timer *take_timer(int purpose)
{
    struct process_pe *state = own_state();
    struct timer *timer = state->timers;
    while (timer &&
           !atomic_compare_exchange_strong(&timer->purpose, &(int){TIMER_UNUSED}, TIMER_TAKEN))
        timer = timer->next;
    if (timer)
        return timer;
    timer = purpose == TIMER_CREATED ? allocate(1, sizeof *timer)
                                     : mmap(NULL, sizeof *timer, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (timer == MAP_FAILED)
        return NULL;
    *timer = (struct timer){.purpose = TIMER_TAKEN, .pe = this_pe, .next = state->timers};
    while (!atomic_compare_exchange_weak(&state->timers, &timer->next, timer))
        continue;
    return timer;
}

static bool create_handles(struct timer *timer, clockid_t clock)
{
    clock = timer->counts_cpu_time ? CLOCK_MONOTONIC : clock;
    if (timer->event.sigev_notify == SIGEV_SIGNAL
            ? create_for_supervisor(clock, timer->event.sigev_signo, timer, &timer->handle)
            : OWN_LIBC(timer_create)(clock, &timer->event, &timer->handle))
        return false;
    if (!timer->counts_cpu_time)
        return true;
    actions_watch(GAUGE_SIGNAL);
    if (create_for_supervisor(CLOCK_PROCESS_CPUTIME_ID, GAUGE_SIGNAL, timer, &timer->cpu.gauge) ==
        0)
        return true;
    OWN_LIBC(timer_delete)(timer->handle);
    return false;
}

/* Returns NULL, with errno, if the kernel refuses. */
static struct timer *create(int purpose, clockid_t clock, struct sigevent event)
{
    struct timer *timer = take_timer(purpose);
    if (!timer)
        return NULL;
    timer->event = event;
    timer->counts_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID;
    timer->cpu = (struct cpu_timer){
        .pe = this_pe, .clock = purpose == ITIMER_VIRTUAL ? CPU_CLOCK_USER : CPU_CLOCK_TOTAL};
    timer->overrun = 0;
    timer->not_before = 0;
    bool is_created = create_handles(timer, clock);
    timer->purpose = is_created ? purpose : TIMER_UNUSED;
    return is_created ? timer : NULL;
}

static struct itimerspec time_left(const struct timer *timer)
{
    struct itimerspec left = {0};
    sigset_t mask;
    if (!timer->counts_cpu_time) {
        timer_gettime(timer->handle, &left);
        return left;
    }
    lock_timers(&mask);
    left = cpu_timer_get(&timer->cpu);
    unlock_timers(&mask);
    return left;
}

static uint64_t earliest_expiry(struct timespec delay)
{
    bool is_soon = (delay.tv_sec || delay.tv_nsec) && delay.tv_sec >= 0 && delay.tv_sec < INT32_MAX;
    return is_soon
               ? os_nanoseconds() + (uint64_t)(delay.tv_sec * 1000 * MICROSECONDS + delay.tv_nsec)
               : UINT64_MAX;
}

/* For an alarm, or a timer of CPU time. */
static int set(struct timer *timer, int flags, struct itimerspec setting)
{
    sigset_t mask;
    lock_timers(&mask);
    if (!timer->counts_cpu_time)
        timer->not_before = earliest_expiry(setting.it_value);
    int result = timer->counts_cpu_time ? cpu_timer_set(&timer->cpu, flags, &setting)
                                        : timer_settime(timer->handle, 0, &setting, NULL);
    unlock_timers(&mask);
    return result;
}

/* Of such a purpose a PE has one timer, from when it first needs it. */
static int set_for(int purpose, int flags, struct itimerspec setting)
{
    static const int numbers[] = {[ITIMER_REAL] = SIGALRM,
                                  [ITIMER_VIRTUAL] = SIGVTALRM,
                                  [ITIMER_PROF] = SIGPROF,
                                  [TIMER_SOFT_LIMIT] = SIGXCPU,
                                  [TIMER_HARD_LIMIT] = SIGKILL};
    struct timer *timer = find_for(purpose);
    if (!timer && !setting.it_value.tv_sec && !setting.it_value.tv_nsec)
        return 0;
    if (!timer)
        timer = create(
            purpose, purpose == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID,
            (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = numbers[purpose]});
    return timer ? set(timer, flags, setting) : -1;
}

static struct timespec deadline_at(rlim_t seconds)
{
    return seconds < INT32_MAX ? (struct timespec){(time_t)seconds, 1} : (struct timespec){0};
}

void timers_limit_cpu_time(struct rlimit seconds)
{
    rlim_t soft = seconds.rlim_cur < seconds.rlim_max ? seconds.rlim_cur : RLIM_INFINITY;
    set_for(TIMER_SOFT_LIMIT, TIMER_ABSTIME, (struct itimerspec){{1, 0}, deadline_at(soft)});
    set_for(TIMER_HARD_LIMIT, TIMER_ABSTIME,
            (struct itimerspec){{0}, deadline_at(seconds.rlim_max)});
}

static int own_timer_create(clockid_t clock, struct sigevent *event, timer_t *handle)
{
    if (!is_in_pe() ||
        (event && event->sigev_notify != SIGEV_SIGNAL && clock != CLOCK_PROCESS_CPUTIME_ID))
        return OWN_LIBC(timer_create)(clock, event, handle);
    struct timer *timer = create(
        TIMER_CREATED, clock,
        event ? *event : (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM});
    if (timer)
        *handle = timer->handle;
    return timer ? 0 : -1;
}

static int own_timer_delete(timer_t handle)
{
    struct timer *timer = find_created(handle);
    if (timer) {
        sigset_t mask;
        lock_timers(&mask);
        if (timer->counts_cpu_time)
            timer_delete(timer->cpu.gauge);
        timer->generation++;
        timer->purpose = TIMER_UNUSED;
        unlock_timers(&mask);
    }
    return OWN_LIBC(timer_delete)(handle);
}

static int own_timer_gettime(timer_t handle, struct itimerspec *left)
{
    const struct timer *timer = find_created(handle);
    if (!timer)
        return timer_gettime(handle, left);
    *left = time_left(timer);
    return 0;
}

static int own_timer_settime(timer_t handle, int flags, const struct itimerspec *setting,
                             struct itimerspec *old)
{
    struct timer *timer = find_created(handle);
    if (!timer || !timer->counts_cpu_time)
        return timer_settime(handle, flags, setting, old);
    struct itimerspec wanted = *setting;
    if (old)
        *old = time_left(timer);
    return set(timer, flags, wanted);
}

static int own_timer_getoverrun(timer_t handle)
{
    const struct timer *timer = find_created(handle);
    return timer ? timer->overrun : timer_getoverrun(handle);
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
    return (unsigned)which <= ITIMER_PROF && is_in_pe();
}

static int own_getitimer(__itimer_which_t which, struct itimerval *result)
{
    if (!is_own_timer(which))
        return getitimer(which, result);
    const struct timer *timer = find_for((int)which);
    struct itimerspec left = timer ? time_left(timer) : (struct itimerspec){0};
    *result = (struct itimerval){timeval_of(left.it_interval), timeval_of(left.it_value)};
    return 0;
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
    if (!is_own_timer(which))
        return setitimer(which, wanted, old);
    struct itimerspec setting = {0};
    if (wanted)
        setting =
            (struct itimerspec){timespec_of(wanted->it_interval), timespec_of(wanted->it_value)};
    if (old)
        own_getitimer(which, old);
    return set_for((int)which, 0, setting);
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
    REPLACE(timer_delete, own_timer_delete),
    REPLACE(timer_gettime, own_timer_gettime),
    REPLACE(timer_settime, own_timer_settime),
    REPLACE(timer_getoverrun, own_timer_getoverrun),
    REPLACE(getitimer, own_getitimer),
    REPLACE(setitimer, own_setitimer),
    REPLACE(alarm, own_alarm),
    REPLACE(ualarm, own_ualarm),
    {0},
};
