#include "process/signals/cpu_timers.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/param.h>

enum { SECOND = 1000000000 };

static bool is_valid(struct timespec time)
{
    return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < SECOND;
}

static int64_t nanoseconds_of(struct timespec time)
{
    return MIN(time.tv_sec, INT32_MAX) * SECOND + time.tv_nsec;
}

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static int64_t time_left(const struct cpu_timer *timer, int64_t now)
{
    return timer->deadline ? MAX(timer->deadline - now, 1) : 0;
}

static int set_gauge(const struct cpu_timer *timer, int64_t now)
{
    struct itimerspec setting = {.it_value = timespec_of(time_left(timer, now))};
    return timer_settime(timer->gauge, 0, &setting, NULL);
}

int cpu_timer_set(struct cpu_timer *timer, int flags, const struct itimerspec *setting)
{
    if (!is_valid(setting->it_value) || !is_valid(setting->it_interval)) {
        errno = EINVAL;
        return -1;
    }
    int64_t now = cpu_time_of(timer->pe, timer->clock), value = nanoseconds_of(setting->it_value);
    timer->deadline = value && !(flags & TIMER_ABSTIME) ? now + value : value;
    timer->interval = nanoseconds_of(setting->it_interval);
    return set_gauge(timer, now);
}

struct itimerspec cpu_timer_get(const struct cpu_timer *timer)
{
    return (struct itimerspec){timespec_of(timer->interval),
                               timespec_of(time_left(timer, cpu_time_of(timer->pe, timer->clock)))};
}

int cpu_timer_count_expiries(struct cpu_timer *timer)
{
    int64_t now = cpu_time_of(timer->pe, timer->clock), count = 0;
    if (timer->deadline && now >= timer->deadline) {
        count = 1 + (timer->interval ? (now - timer->deadline) / timer->interval : 0);
        timer->deadline = timer->interval ? timer->deadline + count * timer->interval : 0;
    }
    set_gauge(timer, now);
    return (int)MIN(count, INT_MAX);
}
