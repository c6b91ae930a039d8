#include "process/signals/routing.h"

#include "core/job/ending.h"
#include "core/supervision/deadlock_os.h"
#include "core/supervision/signals.h"
#include "core/system/os.h"
#include "process/kernel/children.h"
#include "process/libc/replacements.h"
#include "process/signals/actions.h"
#include "process/state.h"
#include "process/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

/* A thread may send another only negative codes, so a notice has the signal's own moved down. */
enum { NOTICE_CODE = -1024, CODE_RANGE = 256 };

/* A second signal from outside can land on a PE while the supervisor passes on the first. */
enum { BURST_NANOSECONDS = 100000000 };
static _Atomic uint64_t last_from_outside;

/* The signal that this thread has in hand, and so needs no notice of. */
static THREAD_LOCAL int arriving;

static siginfo_t details_of(int number, const struct pending_signal *pending)
{
    siginfo_t details = {.si_signo = number, .si_code = pending->code};
    details.si_pid = pending->sender;
    details.si_uid = pending->user;
    details.si_value = pending->value;
    return details;
}

static void send_to_thread(pid_t id, siginfo_t *details)
{
    syscall(SYS_rt_tgsigqueueinfo, job_pid, id, details->si_signo, details);
}

static void send_notice(pid_t id, int number, const struct pending_signal *signal)
{
    siginfo_t notice = details_of(number, signal);
    notice.si_code += NOTICE_CODE;
    send_to_thread(id, &notice);
}

/* A thread in sigwait, or else one that would be interrupted, the main one for choice; or 0. */
static pid_t choose_thread(const struct process_pe *state, int number, bool *is_awaited)
{
    pid_t chosen = 0;
    for (const struct task *task = state->tasks; task; task = task->next) {
        pid_t id = task->id;
        *is_awaited = id && task->awaited & signal_bit(number);
        if (*is_awaited)
            return id;
    }
    for (const struct task *task = state->tasks; task; task = task->next) {
        pid_t id = task->id;
        if (id && (!chosen || id == state->main_thread_id) && !kernel_thread_blocks(id, number))
            chosen = id;
    }
    return chosen;
}

/* Returns false if the signal is fatal. The PE is not interrupted for that, so that the report
 * shows where it was. */
static bool deliver(struct pe *pe, const siginfo_t *details)
{
    struct process_pe *state = pe->process;
    int number = details->si_signo;
    struct sigaction action = actions_get(pe, number);
    bool is_in_hand = pe == this_pe && arriving == number, is_awaited = false;
    bool has_no_choice = is_in_hand || (is_handler(&action) && !state->has_started_threads);
    if (state->is_ending)
        return true;
    pid_t chosen = has_no_choice ? 0 : choose_thread(state, number, &is_awaited);
    if ((chosen || !state->tasks) && !is_awaited && !is_handler(&action)) {
        if (action.sa_handler == SIG_DFL && default_action_of(number) == DEFAULT_STOPS)
            kill(job_pid, SIGSTOP);
        return action.sa_handler == SIG_IGN || default_action_of(number) != DEFAULT_ENDS;
    }

    struct pending_signal *pending = &state->pending[number];
    struct pending_signal signal = {0, details->si_code, details->si_pid, details->si_uid,
                                    details->si_value};
    memcpy(&pending->code, &signal.code, sizeof signal - offsetof(struct pending_signal, code));
    if (number >= SIGRTMIN)
        pending->count++;
    else
        pending->count = 1;
    for (const struct task *task = state->tasks; task && !is_in_hand; task = task->next) {
        pid_t id = task->id;
        if (id && (!chosen || id == chosen))
            send_notice(id, number, &signal);
    }
    return true;
}

void routing_post(struct pe *pe, const siginfo_t *details)
{
    if (!deliver(pe, details))
        signals_interrupt(details->si_signo, false);
}

static void post_to_all(const siginfo_t *details)
{
    int number = details->si_signo;
    bool is_fatal = job.is_over && default_action_of(number) == DEFAULT_ENDS;
    bool is_handled = actions_include_handler(number);
    last_from_outside = os_nanoseconds();
    for (int pe = 0; pe < job.npes && (!is_fatal || is_handled); pe++)
        is_fatal |= !deliver(&job.pes[pe], details);
    if (is_fatal)
        signals_interrupt(number, is_handled);
}

static bool claim(int number)
{
    _Atomic int *count = &own_state()->pending[number].count;
    int seen = *count;
    while (seen && !atomic_compare_exchange_weak(count, &seen, seen - 1))
        continue;
    return seen;
}

void routing_begin_thread(void)
{
    for (int number = 1; number < NSIG && !this_thread->is_main; number++)
        for (int count = own_state()->pending[number].count; count; count--)
            send_notice(this_thread->kernel_id, number, &own_state()->pending[number]);
}

bool routing_is_from_own_process(const siginfo_t *details)
{
    bool has_sender =
        details->si_code == SI_USER || details->si_code == SI_QUEUE || details->si_code == SI_TKILL;
    return has_sender && (details->si_pid == job_pid ||
                          (has_own_state() && details->si_pid == threads_id_of(this_pe)));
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

/* Returns false if it is for the calling thread. */
static bool pass_on(const siginfo_t *details)
{
    int code = details->si_code;
    bool is_sent = (code == SI_USER || code == SI_QUEUE) && !routing_is_from_own_process(details);
    struct pe *parent = is_sent ? children_parent_of(details->si_pid) : NULL;
    if (parent)
        routing_post(parent, details);
    else if (details->si_signo == SIGCHLD && code > 0)
        children_report();
    else if (code == SI_TIMER && !this_thread)
        timers_expire(details);
    else if ((code == SI_ASYNCIO || code == SI_MESGQ || code == SI_ASYNCNL) && job.npes > 1)
        refuse_notification();
    else if (is_for_this_thread(details))
        return false;
    else
        post_to_all(details);
    return true;
}

enum arrival routing_accept(siginfo_t *details)
{
    int number = details->si_signo, outer = arriving;
    if (details->si_code < NOTICE_CODE + CODE_RANGE) {
        details->si_code -= NOTICE_CODE;
        return claim(number) ? ARRIVAL_POSTED : ARRIVAL_NOT_OURS;
    }
    arriving = number;
    bool is_passed_on = pass_on(details);
    arriving = outer;
    if (!is_passed_on)
        return ARRIVAL_DIRECT;
    if (!has_own_state() || !claim(number))
        return ARRIVAL_NOT_OURS;
    *details = details_of(number, &own_state()->pending[number]);
    return ARRIVAL_POSTED;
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
    struct pe *pe = is_in_pe() ? threads_pe_with_id(id) : NULL;
    if (!pe || number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP)
        return false;
    before_synchronizing();
    siginfo_t details = details_of(
        number, &(struct pending_signal){0, code, threads_id_of(this_pe), getuid(), value});
    if (pe == this_pe && !is_blocked(number))
        send_to_thread(this_thread->kernel_id, &details);
    else
        routing_post(pe, &details);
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
    threads_own_task()->awaited = watch(set);
    do
        number = sigtimedwait(set, &details, timeout);
    while (number > 0 && routing_accept(&details) == ARRIVAL_NOT_OURS);
    threads_own_task()->awaited = 0;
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
    if (command != F_SETOWN || !is_in_pe() || (pid_t)(intptr_t)argument != threads_id_of(this_pe))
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
