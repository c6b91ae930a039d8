#include "process/signals/delivery.h"

#include "core/memory.h"
#include "core/supervision/deadlock_os.h"
#include "core/supervision/signals.h"
#include "process/signals/actions.h"
#include "process/state.h"
#include "process/tasks.h"

#include <sys/syscall.h>

/* A thread may send another only negative codes, so the signal's own is moved down: by one of these
 * in a notice, and by the other in a signal from a child, which cannot count it as pending. */
enum { NOTICE_CODE = -1024, CHILD_CODE = -2048, CODE_RANGE = 256 };

/* With the details of the latest. Only real-time signals count past 1. */
struct pending_signal {
    _Atomic int count;
    int code;
    pid_t sender;
    uid_t user;
    union sigval value;
};

static struct pending_signal (*by_pe)[NSIG];

/* The signal that this thread has in hand, and so needs no notice of. */
static THREAD_LOCAL int arriving;

void delivery_prepare(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
}

int delivery_note_arrival(int number)
{
    int former = arriving;
    arriving = number;
    return former;
}

static siginfo_t details_of(int number, const struct pending_signal *pending)
{
    siginfo_t details = {.si_signo = number, .si_code = pending->code};
    details.si_pid = pending->sender;
    details.si_uid = pending->user;
    details.si_value = pending->value;
    return details;
}

static bool send_to_thread(pid_t id, const siginfo_t *details)
{
    return syscall(SYS_rt_tgsigqueueinfo, job_pid, id, details->si_signo, details) == 0;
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

    struct pending_signal *pending = &by_pe[pe->number][number];
    struct pending_signal signal = {0, details->si_code, details->si_pid, details->si_uid,
                                    details->si_value};
    pending->code = signal.code;
    pending->sender = signal.sender;
    pending->user = signal.user;
    pending->value = signal.value;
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

void delivery_post(struct pe *pe, const siginfo_t *details)
{
    if (!deliver(pe, details))
        signals_interrupt(details->si_signo, false);
}

void delivery_post_to_all(const siginfo_t *details)
{
    int number = details->si_signo;
    bool is_fatal = job.is_over && default_action_of(number) == DEFAULT_ENDS;
    bool is_handled = actions_include_handler(number);
    for (int pe = 0; pe < job.npes && (!is_fatal || is_handled); pe++)
        is_fatal |= !deliver(&job.pes[pe], details);
    if (is_fatal)
        signals_interrupt(number, is_handled);
}

bool delivery_claim(int number, siginfo_t *latest)
{
    _Atomic int *count = &by_pe[this_pe->number][number].count;
    int seen = *count;
    while (seen && !atomic_compare_exchange_weak(count, &seen, seen - 1))
        continue;
    if (seen && latest)
        *latest = details_of(number, &by_pe[this_pe->number][number]);
    return seen;
}

void delivery_begin_thread(void)
{
    for (int number = 1; number < NSIG && !this_thread->is_main; number++)
        for (int count = by_pe[this_pe->number][number].count; count; count--)
            send_notice(this_thread->kernel_id, number, &by_pe[this_pe->number][number]);
}

void delivery_raise(const siginfo_t *details)
{
    send_to_thread(this_thread->kernel_id, details);
}

bool delivery_send_from_child(const struct pe *pe, siginfo_t details)
{
    const struct process_pe *state = pe->process;
    pid_t chosen = state->has_started_threads
                       ? choose_thread(state, details.si_signo, &(bool){false})
                       : state->main_thread_id;
    details.si_code += CHILD_CODE;
    return chosen && send_to_thread(chosen, &details);
}

enum carrier delivery_unwrap(siginfo_t *details)
{
    int code = details->si_code;
    enum carrier carrier = code < CHILD_CODE + CODE_RANGE    ? CARRIER_CHILD
                           : code < NOTICE_CODE + CODE_RANGE ? CARRIER_NOTICE
                                                             : CARRIER_NONE;
    details->si_code -= carrier == CARRIER_CHILD ? CHILD_CODE : carrier ? NOTICE_CODE : 0;
    return carrier;
}
