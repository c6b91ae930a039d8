#include "process/signals/dispatch.h"

#include "core/job/ending.h"
#include "core/supervision/signals.h"
#include "process/io/outlet.h"
#include "process/kernel/children.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/signals/interruptions.h"
#include "process/signals/routing.h"
#include "process/state.h"
#include "process/tasks.h"
#include "process/threads.h"

#include <errno.h>
#include <setjmp.h>
#include <ucontext.h>

static bool is_fault(const siginfo_t *details)
{
    int number = details->si_signo;
    return details->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                                    number == SIGILL || number == SIGTRAP || number == SIGSYS);
}

/* A handler may tidy up and then raise the signal again, as Python does after Ctrl-C. */
static _Atomic uint64_t handled_from_outside;

/* A broken pipe needs no explanation, and the supervisor has the job's files to finish. */
static void end_job_by(siginfo_t *details, void *context, bool was_posted)
{
    int number = details->si_signo;
    bool is_own_doing = is_fault(details) || (!was_posted && routing_is_from_own_process(details));
    bool is_echo = is_own_doing && !is_fault(details) && this_thread &&
                   handled_from_outside & signal_bit(number);
    if (!is_own_doing || is_echo) {
        signals_interrupt(number, is_echo);
        if (was_posted || is_echo)
            thread_stop();
        return;
    }
    outlet_abandon();
    unblock_signal(number);
    if (number == SIGPIPE)
        job_request_end((struct outcome){.status = 128 + number, .signal = number});
    if (number == SIGPIPE && this_thread)
        thread_stop();
    if (this_thread || (number != SIGPIPE && number != SIGXFSZ))
        signals_crash(details, context);
}

/* The ticks of -pg's one timer outlast the PEs that have finished with it. */
static void act_by_default(siginfo_t *details, void *context, bool was_posted)
{
    int number = details->si_signo;
    if (is_handler(actions_inherited(number)))
        actions_inherited(number)->sa_sigaction(number, details, context);
    else if (default_action_of(number) == DEFAULT_STOPS)
        kill(getpid(), SIGSTOP);
    else if (default_action_of(number) == DEFAULT_IGNORES ||
             (number == SIGPROF && details->si_code == SI_KERNEL))
        return;
    else if (is_in_child())
        die_by_signal(number);
    else
        end_job_by(details, context, was_posted);
}

struct handler_call {
    const struct sigaction *action;
    siginfo_t *details;
    void *context;
};

static THREAD_LOCAL const struct handler_call *moving_call;

static void continue_on_signal_stack(void)
{
    const struct handler_call *call = moving_call;
    call->action->sa_sigaction(call->details->si_signo, call->details, call->context);
}

/* Returns false if the thread has none, or is on it. Not inlined, since its frame is large. */
__attribute__((noinline)) static bool call_on_signal_stack(struct handler_call call)
{
    ucontext_t there, back;
    if (getcontext(&there) != 0 || sigaltstack(NULL, &there.uc_stack) != 0 ||
        there.uc_stack.ss_flags & (SS_DISABLE | SS_ONSTACK))
        return false;
    there.uc_link = &back;
    makecontext(&there, continue_on_signal_stack, 0);
    const struct handler_call *outer = moving_call;
    volatile bool has_moved = false;
    moving_call = &call;
    getcontext(&back); /* AddressSanitizer warns of swapcontext */
    if (!has_moved) {
        has_moved = true;
        setcontext(&there);
    }
    moving_call = outer;
    return true;
}

static void run_handler(struct sigaction *action, siginfo_t *details, void *context)
{
    int number = details->si_signo;
    if (action->sa_flags & (int)SA_RESETHAND)
        actions_change(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    int disputed = is_in_child() ? 0 : actions_disputed_flags(number);
    if (!(action->sa_flags & SA_RESTART))
        children_interrupt_wait();
    if (disputed & ~action->sa_flags & SA_RESTART && !is_fault(details))
        interruptions_fail_call(context);
    interruptions_note_handler();
    if (action->sa_flags & SA_NODEFER)
        unblock_signal(number);
    pthread_sigmask(SIG_BLOCK, &action->sa_mask, NULL);
    if (!(disputed & action->sa_flags & SA_ONSTACK) ||
        !call_on_signal_stack((struct handler_call){action, details, context}))
        action->sa_sigaction(number, details, context);
}

void dispatch_signal(int number, siginfo_t *details, void *context)
{
    if (number == STOP_SIGNAL && own_state()->is_ending) {
        threads_stop_if_harmless(context);
        return;
    }
    int saved_errno = errno;
    interruptions_note_signal();
    enum arrival arrival =
        is_fault(details) || is_in_child() ? ARRIVAL_DIRECT : routing_accept(details);
    struct sigaction action = actions_get(this_pe, number);
    errno = saved_errno;
    if (arrival == ARRIVAL_NOT_OURS)
        return;
    if (!is_handler(&action)) {
        if (action.sa_handler == SIG_DFL || is_fault(details))
            act_by_default(details, context, arrival == ARRIVAL_POSTED);
    } else if (!is_fault(details) && outlet_defers(number)) {
        sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
        delivery_raise(*details);
    } else {
        if (number == SIGINT || number == SIGTERM || number == SIGHUP)
            handled_from_outside |= routing_is_from_own_process(details) ? 0 : signal_bit(number);
        run_handler(&action, details, context);
    }
}

/* Inside an outlet, that can only be out of a handler. */
static _Noreturn void own_siglongjmp(sigjmp_buf place, int value)
{
    outlet_abandon();
    siglongjmp(place, value);
}

const struct replacement jump_replacements[] = {
    REPLACE(siglongjmp, own_siglongjmp),
    REPLACE(longjmp, own_siglongjmp),
    REPLACE(_longjmp, own_siglongjmp),
    REPLACE(__longjmp_chk, own_siglongjmp),
    {0},
};
