#include "process/signals/interruptions.h"

#include "core/compiler.h"
#include "core/system/os.h"
#include "process/cpu.h"
#include "process/libc/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000 };

static THREAD_LOCAL volatile unsigned signal_count, handler_count;

void interruptions_note_signal(void)
{
    signal_count++;
}

void interruptions_note_handler(void)
{
    handler_count++;
}

/* A call that is to be restarted looks like one that is about to begin. So only those count that a
 * program must expect to fail with EINTR. */
static bool may_wait(struct interruption at)
{
    struct stat file;
    switch (at.call) {
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
        return fstat((int)at.first_argument, &file) == 0 && !S_ISREG(file.st_mode);
    case SYS_openat:
        return fstatat((int)at.first_argument, (const char *)at.second_argument, &file, 0) == 0 &&
               S_ISFIFO(file.st_mode);
    case SYS_fcntl:
        return at.second_argument == F_SETLKW || at.second_argument == F_OFD_SETLKW;
    case SYS_futex:
        return (at.second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT ||
               (at.second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_flock:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

/* Byte by byte, since the code may end after a shorter instruction. */
static bool is_system_call(const unsigned char *instruction)
{
    for (size_t index = 0; index < sizeof CPU_SYSTEM_CALL - 1; index++)
        if (instruction[index] != (unsigned char)CPU_SYSTEM_CALL[index])
            return false;
    return true;
}

void interruptions_fail_call(ucontext_t *context)
{
    int saved_errno = errno;
    struct interruption at = cpu_interruption(context);
    if (is_system_call(at.next_instruction) && may_wait(at))
        cpu_skip_system_call(context, -EINTR);
    errno = saved_errno;
}

struct attempt {
    unsigned signal_count, handler_count;
    uint64_t start; /* of a wait whose time the kernel does not count down */
};

static struct attempt begin(bool is_timed)
{
    return (struct attempt){signal_count, handler_count, is_timed ? os_nanoseconds() : 0};
}

static bool is_to_resume(struct attempt *attempt, int error)
{
    bool has_had_signal = signal_count != attempt->signal_count;
    attempt->signal_count = signal_count;
    return error == EINTR && has_had_signal && handler_count == attempt->handler_count;
}

static int milliseconds_left(const struct attempt *attempt, int limit)
{
    uint64_t passed = limit > 0 ? (os_nanoseconds() - attempt->start) / MILLISECOND : 0;
    return limit <= 0 ? limit : passed < (uint64_t)limit ? limit - (int)passed : 0;
}

static const struct timespec *time_left(const struct attempt *attempt, const struct timespec *limit,
                                        struct timespec *left)
{
    if (!limit)
        return NULL;
    int64_t passed = (int64_t)(os_nanoseconds() - attempt->start);
    *left = (struct timespec){limit->tv_sec - passed / SECOND, limit->tv_nsec - passed % SECOND};
    if (left->tv_nsec < 0)
        *left = (struct timespec){left->tv_sec - 1, left->tv_nsec + SECOND};
    if (left->tv_sec < 0)
        *left = (struct timespec){0};
    return left;
}

/* The body of a call that fails with -1: its first form, and that for the rest of the time. */
#define RESUME(is_timed, first, again)                  \
    struct attempt attempt = begin(is_timed);           \
    int result = (first);                               \
    while (result < 0 && is_to_resume(&attempt, errno)) \
        result = (again);                               \
    return result

#define MILLISECONDS_LEFT milliseconds_left(&attempt, milliseconds)
#define TIME_LEFT time_left(&attempt, limit, &(struct timespec){0})

int resuming_poll(struct pollfd *descriptors, nfds_t count, int milliseconds)
{
    RESUME(milliseconds > 0, poll(descriptors, count, milliseconds),
           poll(descriptors, count, MILLISECONDS_LEFT));
}

int resuming_ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *limit,
                   const sigset_t *mask)
{
    RESUME(limit, ppoll(descriptors, count, limit, mask),
           ppoll(descriptors, count, TIME_LEFT, mask));
}

int __poll_chk(struct pollfd *descriptors, nfds_t count, int milliseconds, size_t room);

static int own_poll_chk(struct pollfd *descriptors, nfds_t count, int milliseconds, size_t room)
{
    return count > room / sizeof *descriptors ? __poll_chk(descriptors, count, milliseconds, room)
                                              : resuming_poll(descriptors, count, milliseconds);
}

int resuming_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *limit)
{
    RESUME(false, select(count, reads, writes, errors, limit),
           select(count, reads, writes, errors, limit));
}

int resuming_pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                     const struct timespec *limit, const sigset_t *mask)
{
    RESUME(limit, pselect(count, reads, writes, errors, limit, mask),
           pselect(count, reads, writes, errors, TIME_LEFT, mask));
}

static int own_epoll_pwait(int set, struct epoll_event *events, int count, int milliseconds,
                           const sigset_t *mask)
{
    RESUME(milliseconds > 0, epoll_pwait(set, events, count, milliseconds, mask),
           epoll_pwait(set, events, count, MILLISECONDS_LEFT, mask));
}

static int own_epoll_wait(int set, struct epoll_event *events, int count, int milliseconds)
{
    return own_epoll_pwait(set, events, count, milliseconds, NULL);
}

static int own_pause(void)
{
    RESUME(false, pause(), pause());
}

static int own_sigsuspend(const sigset_t *mask)
{
    RESUME(false, sigsuspend(mask), sigsuspend(mask));
}

int resuming_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *left)
{
    struct attempt attempt = begin(false);
    struct timespec rest;
    int error;
    while (error = clock_nanosleep(clock, flags, time, &rest), is_to_resume(&attempt, error))
        time = flags & TIMER_ABSTIME ? time : &rest;
    if (error == EINTR && left && !(flags & TIMER_ABSTIME))
        *left = rest;
    return error;
}

static int own_nanosleep(const struct timespec *length, struct timespec *left)
{
    int error = resuming_clock_nanosleep(CLOCK_REALTIME, 0, length, left);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static unsigned own_sleep(unsigned seconds)
{
    struct timespec left = {0};
    return own_nanosleep(&(struct timespec){seconds, 0}, &left) ? (unsigned)left.tv_sec : 0;
}

static int own_usleep(useconds_t microseconds)
{
    int64_t length = (int64_t)microseconds * MICROSECOND;
    return own_nanosleep(&(struct timespec){length / SECOND, length % SECOND}, NULL);
}

static int own_thrd_sleep(const struct timespec *length, struct timespec *left)
{
    int error = resuming_clock_nanosleep(CLOCK_REALTIME, 0, length, left);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

const struct replacement interruption_replacements[] = {
    REPLACE(clock_nanosleep, resuming_clock_nanosleep),
    REPLACE(nanosleep, own_nanosleep),
    REPLACE(sleep, own_sleep),
    REPLACE(usleep, own_usleep),
    REPLACE(thrd_sleep, own_thrd_sleep),
    REPLACE(poll, resuming_poll),
    REPLACE(__poll_chk, own_poll_chk),
    REPLACE(ppoll, resuming_ppoll),
    REPLACE(select, resuming_select),
    REPLACE(pselect, resuming_pselect),
    REPLACE(epoll_wait, own_epoll_wait),
    REPLACE(epoll_pwait, own_epoll_pwait),
    REPLACE(pause, own_pause),
    REPLACE(sigsuspend, own_sigsuspend),
    {0},
};
