#include "tools/launcher/ranks/events.h"

#include "core/system/error_text.h"
#include "tools/tool.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* No wait is longer than a step, so a far longer stretch was spent stopped, as by Ctrl-Z. */
static const double step = 0.25, longest_stretch = 1;

static int queue;
static bool is_clock_stopped;
static double now, last_reading, next_wait = step;

static double read_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void events_open(void)
{
    queue = epoll_create1(EPOLL_CLOEXEC);
    if (queue < 0)
        refuse("cannot watch the PEs' processes: %s", error_text(errno));
    last_reading = read_clock();
}

void watch_start(struct watch *watch, uint32_t events)
{
    if (!watch->is_on && epoll_ctl(queue, EPOLL_CTL_ADD, watch->descriptor,
                                   &(struct epoll_event){events, {.ptr = watch}}) != 0)
        refuse("cannot watch the PEs' processes: %s", error_text(errno));
    watch->is_on = true;
}

void watch_stop(struct watch *watch)
{
    if (watch->is_on)
        epoll_ctl(queue, EPOLL_CTL_DEL, watch->descriptor, NULL);
    watch->is_on = false;
}

void watch_close(struct watch *watch)
{
    watch_stop(watch);
    if (watch->descriptor >= 0)
        close(watch->descriptor);
    watch->descriptor = -1;
}

/* One at a time, since a handler may free what the next event is about. */
void events_wait(void)
{
    struct epoll_event event;
    int count = epoll_wait(queue, &event, 1, (int)(next_wait * 1000) + 1);
    double reading = read_clock();
    now += is_clock_stopped ? 0 : MIN(reading - last_reading, longest_stretch);
    last_reading = reading;
    next_wait = step;
    if (count == 1)
        ((struct watch *)event.data.ptr)->handle(event.data.ptr);
}

void events_pause(bool is_paused)
{
    is_clock_stopped = is_paused;
}

double events_now(void)
{
    return now;
}

bool events_time_has_come(double time)
{
    if (time > now)
        next_wait = MIN(next_wait, time - now);
    return time <= now;
}
