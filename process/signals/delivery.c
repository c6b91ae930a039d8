#include "process/signals/delivery.h"

#include "core/launch/echo.h"
#include "core/memory.h"
#include "core/supervision/deadlock_os.h"
#include "core/supervision/signals.h"
#include "process/signals/actions.h"
#include "process/state.h"
#include "process/tasks.h"

#include <sys/syscall.h>

/* A thread may send another only a few codes. So ours all have one that no program gets, and the
 * carrier and the signal's own code stand in place of the user. */
enum { WRAPPED_CODE = SI_DETHREAD, CARRIER_SHIFT = 16 };

/* Only real-time signals are pending more than once. Past so many, the notices have the details. */
enum { KEPT_DETAILS = 32 };

struct queue {
    _Atomic unsigned posted, taken;
    echo_memory from_outside;
};

/* For a timer, the sender is its number and the user its overrun. */
struct signal_details {
    int code;
    pid_t sender;
    uid_t user;
    union sigval value;
};

static struct queue (*queues)[NSIG];
static struct signal_details (*kept)[NSIG][KEPT_DETAILS];

/* The signal that this thread has in hand, and so needs no notice of. */
static THREAD_LOCAL int arriving;

void delivery_prepare(void)
{
    queues = allocate((size_t)job.npes, sizeof *queues);
    kept = reallocate(NULL, (size_t)job.npes, sizeof *kept); /* untouched, it costs no memory */
}

int delivery_note_arrival(int number)
{
    int former = arriving;
    arriving = number;
    return former;
}

static siginfo_t details_of(int number, const struct signal_details *pending)
{
    siginfo_t details = {.si_signo = number, .si_code = pending->code};
    details.si_pid = pending->sender;
    details.si_uid = pending->user;
    details.si_value = pending->value;
    return details;
}

static struct signal_details summary_of(const siginfo_t *details)
{
    return (struct signal_details){details->si_code, details->si_pid, details->si_uid,
                                   details->si_value};
}

static bool send_to_thread(pid_t id, enum carrier carrier, int number, struct signal_details signal)
{
    signal.user = (uid_t)carrier << CARRIER_SHIFT | (uint16_t)signal.code;
    signal.code = WRAPPED_CODE;
    siginfo_t wrapped = details_of(number, &signal);
    return syscall(SYS_rt_tgsigqueueinfo, job_pid, id, number, &wrapped) == 0;
}

static pid_t find_waiter(const struct process_pe *state, int number)
{
    for (const struct task *task = state->tasks; task; task = task->next) {
        pid_t id = task->id;
        if (id && task->awaited & signal_bit(number))
            return id;
    }
    return 0;
}

/* A thread in sigwait, or else one that would be interrupted, the main one for choice; or 0. One
 * that enters sigwait meanwhile seems not to block the signal, so waiters are looked for twice. */
static pid_t choose_thread(const struct process_pe *state, int number, bool *is_awaited)
{
    pid_t waiter = find_waiter(state, number), chosen = 0;
    for (const struct task *task = state->tasks; task && !waiter; task = task->next) {
        pid_t id = task->id;
        if (id && (!chosen || id == state->main_thread_id) && !kernel_thread_blocks(id, number))
            chosen = id;
    }
    waiter = waiter ? waiter : find_waiter(state, number);
    *is_awaited = waiter;
    return waiter ? waiter : chosen;
}

/* Returns false for a timer's signal that is still pending, and counts an overrun there. */
static bool enqueue(int pe, int number, struct signal_details signal)
{
    struct queue *queue = &queues[pe][number];
    unsigned posted = queue->posted;
    for (unsigned turn = queue->taken; signal.code == SI_TIMER && turn != posted; turn++) {
        struct signal_details *earlier = &kept[pe][number][turn % KEPT_DETAILS];
        if (earlier->code == SI_TIMER && earlier->sender == signal.sender) {
            earlier->user += 1 + signal.user;
            return false;
        }
    }
    while (number >= SIGRTMIN || posted == queue->taken) {
        kept[pe][number][posted % KEPT_DETAILS] = signal;
        if (atomic_compare_exchange_strong(&queue->posted, &posted, posted + 1))
            break;
    }
    return true;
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

    struct signal_details signal = summary_of(details);
    if (!enqueue(pe->number, number, signal))
        return true;
    for (const struct task *task = state->tasks; task && !is_in_hand; task = task->next) {
        pid_t id = task->id;
        if (id && (!chosen || id == chosen))
            send_to_thread(id, CARRIER_NOTICE, number, signal);
    }
    return true;
}

void delivery_post(struct pe *pe, const siginfo_t *details)
{
    if (!deliver(pe, details))
        signals_interrupt(details->si_signo, false);
}

static bool is_echo(int pe, const siginfo_t *details, bool is_from_proxy)
{
    return details->si_code == SI_USER &&
           signal_is_echo(&queues[pe][details->si_signo].from_outside, details->si_pid,
                          is_from_proxy);
}

bool delivery_is_echo(const siginfo_t *details)
{
    return is_echo(this_pe->number, details, false);
}

void delivery_post_from_proxy(struct pe *pe, const siginfo_t *details)
{
    if (!is_echo(pe->number, details, true))
        delivery_post(pe, details);
}

void delivery_post_to_all(const siginfo_t *details)
{
    int number = details->si_signo;
    bool is_fatal = job.is_over && default_action_of(number) == DEFAULT_ENDS;
    bool is_handled = actions_include_handler(number);
    for (int pe = 0; pe < job.npes && (!is_fatal || is_handled); pe++)
        is_fatal |= !is_echo(pe, details, false) && !deliver(&job.pes[pe], details);
    if (is_fatal)
        signals_interrupt(number, is_handled);
}

bool delivery_is_pending(int number)
{
    const struct queue *queue = &queues[this_pe->number][number];
    return queue->posted != queue->taken;
}

bool delivery_claim(int number, siginfo_t *details)
{
    struct queue *queue = &queues[this_pe->number][number];
    for (unsigned turn = queue->taken; turn != queue->posted;) {
        struct signal_details signal = kept[this_pe->number][number][turn % KEPT_DETAILS];
        bool is_kept = queue->posted - turn <= KEPT_DETAILS;
        if (!atomic_compare_exchange_strong(&queue->taken, &turn, turn + 1))
            continue;
        if (is_kept)
            *details = details_of(number, &signal);
        return true;
    }
    return false;
}

void delivery_renew_notices(void)
{
    for (int number = 1; number < NSIG; number++) {
        const struct queue *queue = &queues[this_pe->number][number];
        for (unsigned turn = queue->taken; turn != queue->posted; turn++)
            send_to_thread(this_thread->kernel_id, CARRIER_NOTICE, number,
                           kept[this_pe->number][number][turn % KEPT_DETAILS]);
    }
}

void delivery_raise(siginfo_t details)
{
    send_to_thread(this_thread->kernel_id, CARRIER_DIRECT, details.si_signo, summary_of(&details));
}

bool delivery_send_from_child(const struct pe *pe, siginfo_t details)
{
    const struct process_pe *state = pe->process;
    pid_t chosen = state->has_started_threads
                       ? choose_thread(state, details.si_signo, &(bool){false})
                       : state->main_thread_id;
    return chosen && send_to_thread(chosen, CARRIER_DIRECT, details.si_signo, summary_of(&details));
}

enum carrier delivery_unwrap(siginfo_t *details)
{
    if (details->si_code != WRAPPED_CODE)
        return CARRIER_NONE;
    enum carrier carrier = (enum carrier)(details->si_uid >> CARRIER_SHIFT);
    details->si_code = (int16_t)details->si_uid;
    details->si_uid = details->si_code == SI_TIMER ? 0 : getuid();
    return carrier;
}
