#include "process/signals/routing.h"

#include "core/job/ending.h"
#include "core/launch/messages.h"
#include "core/supervision/deadlock_os.h"
#include "core/system/os.h"
#include "process/io/streams.h"
#include "process/kernel/children.h"
#include "process/kernel/process_groups.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/signals/timers.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/signalfd.h>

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
    static atomic_flag is_said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_said))
        return;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    job_request_end((struct outcome){.status = STATUS_FINDING});
}

static void pass_to_all(const siginfo_t *details)
{
    last_from_outside = os_nanoseconds();
    delivery_post_to_all(details);
}

static bool pass_on_from_proxy(const siginfo_t *courier)
{
    int rank;
    struct passed_signal passed;
    if (!courier_read(courier, &rank, &passed) || rank >= job.npes || passed.number >= NSIG)
        return false;
    siginfo_t details = {.si_signo = passed.number, .si_code = SI_USER};
    details.si_pid = passed.sender;
    details.si_uid = courier->si_uid;
    last_from_outside = os_nanoseconds();
    delivery_post_from_proxy(&job.pes[rank], &details);
    return true;
}

/* Returns false if it is for the calling thread. */
static bool pass_on(const siginfo_t *details)
{
    int code = details->si_code;
    if (pass_on_from_proxy(details))
        return true;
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
        return is_sent && delivery_is_echo(details);
    else
        pass_to_all(details);
    return true;
}

static enum arrival claim(siginfo_t *details)
{
    if (!has_own_state() || !delivery_claim(details->si_signo, details))
        return ARRIVAL_NOT_OURS;
    if (details->si_code == SI_TIMER)
        timers_note_delivery(details);
    return ARRIVAL_POSTED;
}

enum arrival routing_accept(siginfo_t *details)
{
    int number = details->si_signo;
    enum carrier carrier = delivery_unwrap(details);
    if (carrier == CARRIER_DIRECT)
        return ARRIVAL_DIRECT;
    if (carrier == CARRIER_NOTICE)
        return claim(details);
    int former = delivery_note_arrival(number);
    bool is_passed_on = pass_on(details);
    delivery_note_arrival(former);
    return is_passed_on ? claim(details) : ARRIVAL_DIRECT;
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
    details.si_pid = is_in_child() ? getpid() : shown_id_of_pe(this_pe);
    details.si_uid = getuid();
    details.si_value = value;
    if (is_in_child())
        return delivery_send_from_child(pe, details);
    if (pe == this_pe && !is_blocked(number))
        delivery_raise(details);
    else
        delivery_post(pe, &details);
    return true;
}

/* The caller comes last, since the signal may end it. */
static int kill_group(struct pe *pe, int number)
{
    if (number < 0 || number >= NSIG)
        return kill(job_pid, number);
    process_group_signal_descendants(pe, number);
    if (!send(id_of_pe(pe), number, SI_USER, (union sigval){0}))
        kill(id_of_pe(pe), number);
    return pe == this_pe && is_in_child() && getpgrp() == getpgid(job_pid) ? kill(getpid(), number)
                                                                           : 0;
}

static int own_kill(pid_t id, int number)
{
    struct pe *leader = id <= 0 && id != -1 && id != INT_MIN ? process_group_leader(-id) : NULL;
    if (leader)
        return kill_group(leader, number);
    return send(id, number, SI_USER, (union sigval){0}) ? 0 : kill(kernel_id_for(id), number);
}

static int own_killpg(pid_t group, int number)
{
    return group < 0 ? killpg(group, number) : own_kill(-group, number);
}

static int own_sigqueue(pid_t id, int number, union sigval value)
{
    return send(id, number, SI_QUEUE, value) ? 0 : sigqueue(kernel_id_for(id), number, value);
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

/* A full set, which has SIGKILL too, names no signal that the thread means to wait for. It must not
 * keep the thread from stopping with its PE. */
static int own_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!set || how == SIG_UNBLOCK || !is_in_pe())
        return pthread_sigmask(how, set, old);
    sigset_t wanted = *set;
    if (sigismember(set, SIGKILL))
        sigdelset(&wanted, STOP_SIGNAL);
    else
        watch(set);
    return pthread_sigmask(how, &wanted, old);
}

static int own_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int error = own_pthread_sigmask(how, set, old);
    errno = error ? error : errno;
    return error ? -1 : 0;
}

/* A notice is left over on a thread when another has taken the signal. */
static int own_sigpending(sigset_t *set)
{
    int result = sigpending(set), saved_errno = errno;
    for (int number = 1; number < NSIG && result == 0 && has_own_state(); number++) {
        sigset_t one;
        siginfo_t details;
        sigemptyset(&one);
        if (sigismember(set, number) != 1 || delivery_is_pending(number) || !is_in_pe() ||
            sigaddset(&one, number) != 0)
            continue;
        bool is_stale = true;
        while (is_stale && sigtimedwait(&one, &details, &(struct timespec){0}) == number)
            is_stale = delivery_unwrap(&details) == CARRIER_NOTICE && !delivery_is_pending(number);
        if (is_stale)
            sigdelset(set, number);
        else if (delivery_is_pending(number))
            delivery_renew_notices();
        else
            delivery_raise(details);
    }
    errno = saved_errno;
    return result;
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
    if (own_state()->is_ending)
        thread_stop();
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

static _Atomic bool has_signalfd;

static int own_signalfd(int descriptor, const sigset_t *set, int flags)
{
    has_signalfd = true;
    if (is_in_pe())
        watch(set);
    return signalfd(descriptor, set, flags);
}

/* Returns false for a notice that is stale. What is no notice stays as it is. */
static bool accept_record(struct signalfd_siginfo *record)
{
    siginfo_t details = {.si_signo = (int)record->ssi_signo, .si_code = record->ssi_code};
    details.si_pid = (pid_t)record->ssi_pid;
    details.si_uid = record->ssi_uid;
    details.si_value.sival_ptr = (void *)record->ssi_ptr;
    if (routing_accept(&details) == ARRIVAL_NOT_OURS)
        return false;
    if (details.si_code == record->ssi_code)
        return true;
    *record = (struct signalfd_siginfo){.ssi_signo = record->ssi_signo,
                                        .ssi_code = details.si_code,
                                        .ssi_pid = (uint32_t)details.si_pid,
                                        .ssi_uid = details.si_uid,
                                        .ssi_status = details.si_status,
                                        .ssi_int = details.si_value.sival_int,
                                        .ssi_ptr = (uintptr_t)details.si_value.sival_ptr};
    return true;
}

static bool is_signalfd(int descriptor)
{
    static const char kind[] = "anon_inode:[signalfd]";
    char path[sizeof "/proc/thread-self/fd/-2147483648"], name[sizeof kind] = "";
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", descriptor);
    return readlink(path, name, sizeof name - 1) > 0 && strcmp(name, kind) == 0;
}

static ssize_t own_read(int descriptor, void *bytes, size_t size)
{
    struct signalfd_siginfo record;
    streams_prompt_if_waiting(descriptor);
    for (ssize_t kept = 0;;) {
        ssize_t length = read(descriptor, bytes, size);
        if (!has_signalfd || length <= 0 || (size_t)length % sizeof record || !is_in_pe() ||
            !is_signalfd(descriptor))
            return length;
        for (ssize_t at = 0; at < length; at += (ssize_t)sizeof record) {
            memcpy(&record, (char *)bytes + at, sizeof record);
            if (accept_record(&record))
                kept =
                    (char *)mempcpy((char *)bytes + kept, &record, sizeof record) - (char *)bytes;
        }
        if (kept)
            return kept;
    }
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
    REPLACE(killpg, own_killpg),
    REPLACE(sigqueue, own_sigqueue),
    REPLACE(pthread_sigmask, own_pthread_sigmask),
    REPLACE(sigprocmask, own_sigprocmask),
    REPLACE(sigtimedwait, own_sigtimedwait),
    REPLACE(sigwaitinfo, own_sigwaitinfo),
    REPLACE(sigwait, own_sigwait),
    REPLACE(sigpending, own_sigpending),
    REPLACE(signalfd, own_signalfd),
    REPLACE(read, own_read),
    REPLACE(fcntl, own_fcntl),
    REPLACE(fcntl64, own_fcntl),
    {0},
};
