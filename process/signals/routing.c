#include "process/signals/routing.h"

#include "core/job/ending.h"
#include "core/supervision/deadlock_os.h"
#include "core/system/os.h"
#include "process/kernel/children.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/signals/timers.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <fcntl.h>

/* A second signal from outside can land on a PE while the supervisor passes on the first. */
enum { BURST_NANOSECONDS = 100000000 };
static _Atomic uint64_t last_from_outside;

bool routing_is_from_own_process(const siginfo_t *details)
{
    bool has_sender =
        details->si_code == SI_USER || details->si_code == SI_QUEUE || details->si_code == SI_TKILL;
    return has_sender && (details->si_pid == job_pid ||
                          (has_own_state() && details->si_pid == id_of_pe(this_pe)));
}

/* kill with a PE's ID prefers its main thread, and kill with the job's prefers the supervisor. */
static bool is_for_this_thread(const siginfo_t *details)
{
    int number = details->si_signo;
    if (routing_is_from_own_process(details))
        return this_thread || details->si_code == SI_TKILL || number == SIGPIPE ||
               number == SIGXFSZ;
    if (number == SIGPROF && details->si_code == SI_KERNEL)
        return true;
    if (!this_thread || own_state()->is_ending)
        return false;
    if (details->si_code == SI_TKILL || details->si_code == SI_TIMER || number == SIGIO ||
        (details->si_code > 0 && details->si_code != SI_KERNEL))
        return true;
    return details->si_code != SI_KERNEL && this_thread->is_main && this_pe->number &&
           kernel_thread_is_asleep(job_pid) &&
           os_nanoseconds() - last_from_outside > BURST_NANOSECONDS;
}

static void refuse_notification(void)
{
    static const char text[] =
        "shmemu: error[shared-process]: a signal from aio, mq_notify or getaddrinfo_a does not say "
        "which PE it is for\n  help: ask for SIGEV_THREAD in place of SIGEV_SIGNAL\n";
    if (job_request_end((struct outcome){.status = STATUS_FINDING}))
        (void)!write(STDERR_FILENO, text, sizeof text - 1);
}

static void pass_to_all(const siginfo_t *details)
{
    last_from_outside = os_nanoseconds();
    delivery_post_to_all(details);
}

/* Returns false if it is for the calling thread. */
static bool pass_on(const siginfo_t *details)
{
    int code = details->si_code;
    bool is_sent = (code == SI_USER || code == SI_QUEUE) && !routing_is_from_own_process(details);
    struct pe *parent = is_sent ? children_parent_of(details->si_pid) : NULL;
    if (parent)
        delivery_post(parent, details);
    else if (details->si_signo == SIGCHLD && code > 0)
        children_report();
    else if (code == SI_TIMER && !this_thread)
        timers_expire(details);
    else if ((code == SI_ASYNCIO || code == SI_MESGQ || code == SI_ASYNCNL) && job.npes > 1)
        refuse_notification();
    else if (is_for_this_thread(details))
        return false;
    else
        pass_to_all(details);
    return true;
}

enum arrival routing_accept(siginfo_t *details)
{
    int number = details->si_signo;
    enum carrier carrier = delivery_unwrap(details);
    if (carrier == CARRIER_CHILD)
        return ARRIVAL_DIRECT;
    if (carrier == CARRIER_NOTICE)
        return delivery_claim(number, NULL) ? ARRIVAL_POSTED : ARRIVAL_NOT_OURS;
    int former = delivery_note_arrival(number);
    bool is_passed_on = pass_on(details);
    delivery_note_arrival(former);
    if (!is_passed_on)
        return ARRIVAL_DIRECT;
    return has_own_state() && delivery_claim(number, details) ? ARRIVAL_POSTED : ARRIVAL_NOT_OURS;
}

static bool is_blocked(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

/* Returns false if the ID is no PE's. A PE's signal to itself comes before the call returns. */
static bool send(pid_t id, int number, int code, union sigval value)
{
    struct pe *pe = has_own_state() ? pe_with_id(id) : NULL;
    if (!pe || number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP)
        return false;
    before_synchronizing();
    siginfo_t details = {.si_signo = number, .si_code = code};
    details.si_pid = is_in_child() ? getpid() : id_of_pe(this_pe);
    details.si_uid = getuid();
    details.si_value = value;
    if (is_in_child())
        return delivery_send_from_child(pe, details);
    if (pe == this_pe && !is_blocked(number))
        delivery_raise(&details);
    else
        delivery_post(pe, &details);
    return true;
}

static int own_kill(pid_t id, int number)
{
    return send(id, number, SI_USER, (union sigval){0}) ? 0 : kill(id, number);
}

static int own_sigqueue(pid_t id, int number, union sigval value)
{
    return send(id, number, SI_QUEUE, value) ? 0 : sigqueue(id, number, value);
}

/* Returns the set as bits. The dispatcher is there already for the signals that end a process. */
static uint64_t watch(const sigset_t *set)
{
    uint64_t bits = 0;
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(set, number) != 1)
            continue;
        bits |= signal_bit(number);
        if (default_action_of(number) != DEFAULT_ENDS)
            actions_watch(number);
    }
    return bits;
}

/* A full set, which has SIGKILL too, only guards a few instructions. */
static void note_mask(int how, const sigset_t *set)
{
    if (set && how != SIG_UNBLOCK && !sigismember(set, SIGKILL) && is_in_pe())
        watch(set);
}

static int own_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    note_mask(how, set);
    return pthread_sigmask(how, set, old);
}

static int own_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    note_mask(how, set);
    return sigprocmask(how, set, old);
}

static int own_sigtimedwait(const sigset_t *set, siginfo_t *result, const struct timespec *timeout)
{
    if (!is_in_pe())
        return sigtimedwait(set, result, timeout);
    siginfo_t details;
    int number;
    before_synchronizing();
    own_task()->awaited = watch(set);
    do
        number = sigtimedwait(set, &details, timeout);
    while (number > 0 && routing_accept(&details) == ARRIVAL_NOT_OURS);
    own_task()->awaited = 0;
    if (number > 0 && result)
        *result = details;
    return number;
}

static int own_sigwaitinfo(const sigset_t *set, siginfo_t *result)
{
    return own_sigtimedwait(set, result, NULL);
}

static int own_sigwait(const sigset_t *set, int *result)
{
    int number;
    do
        number = own_sigtimedwait(set, NULL, NULL);
    while (number < 0 && errno == EINTR);
    if (number < 0)
        return errno;
    *result = number;
    return 0;
}

/* SIGIO goes to a process, which a PE is not, or to a thread. */
static int own_fcntl(int descriptor, int command, void *argument)
{
    if (command != F_SETOWN || !is_in_pe() || (pid_t)(intptr_t)argument != id_of_pe(this_pe))
        return fcntl(descriptor, command, argument);
    return fcntl(descriptor, F_SETOWN_EX,
                 &(struct f_owner_ex){F_OWNER_TID, own_state()->main_thread_id});
}

const struct replacement routing_replacements[] = {
    REPLACE(kill, own_kill),
    REPLACE(sigqueue, own_sigqueue),
    REPLACE(pthread_sigmask, own_pthread_sigmask),
    REPLACE(sigprocmask, own_sigprocmask),
    REPLACE(sigtimedwait, own_sigtimedwait),
    REPLACE(sigwaitinfo, own_sigwaitinfo),
    REPLACE(sigwait, own_sigwait),
    REPLACE(fcntl, own_fcntl),
    REPLACE(fcntl64, own_fcntl),
    {0},
};
