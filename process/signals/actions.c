#include "process/signals/actions.h"

#include "core/memory.h"
#include "core/supervision/signals.h"
#include "process/libc/glibc.h"
#include "process/state.h"

/* What the process began with: the default, SIG_IGN from its parent, or a sanitizer's handler. */
static struct sigaction inherited[NSIG];

/* How many PEs have done what with the signal. The lock is taken with all signals blocked. */
static struct {
    _Atomic int handlers;
    int ignorers, watchers;
    int restarters, stack_changers; /* the handlers with SA_RESTART, and with SA_ONSTACK */
    _Atomic int disputed_flags;
} demands[NSIG];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void (*dispatch)(int number, siginfo_t *details, void *context);

const struct sigaction *actions_inherited(int number)
{
    return &inherited[number];
}

enum default_action default_action_of(int number)
{
    if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH)
        return DEFAULT_IGNORES;
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU ? DEFAULT_STOPS
                                                                       : DEFAULT_ENDS;
}

/* The gap below SIGRTMIN is libc's. */
static bool is_programs(int number)
{
    return number > 0 && number < NSIG && number != SIGKILL && number != SIGSTOP &&
           (number <= SIGSYS || number >= SIGRTMIN);
}

struct sigaction actions_get(const struct pe *pe, int number)
{
    const struct sigaction *actions = pe->process ? pe->process->actions : NULL;
    if (actions)
        return actions[number];
    return (struct sigaction){.sa_handler =
                                  inherited[number].sa_handler == SIG_IGN ? SIG_IGN : SIG_DFL};
}

bool actions_include_handler(int number)
{
    for (int pe = 0; demands[number].handlers && pe < job.npes; pe++) {
        struct sigaction action = actions_get(&job.pes[pe], number);
        if (is_handler(&action) && !job.pes[pe].process->is_ending)
            return true;
    }
    return false;
}

/* The dispatcher can fail a call that was to be restarted, and move to the other stack, but cannot
 * undo either. Nor can it start on a stack that has overflowed. SIGCHLD interrupts the thread that
 * made the child, whatever its PE does with it. */
static int shared_flags(int number)
{
    int handlers = demands[number].handlers, restarters = demands[number].restarters,
        stack_changers = demands[number].stack_changers;
    bool restarts = restarters || (number == SIGCHLD && handlers < job.npes);
    bool changes_stack =
        stack_changers == handlers || (stack_changers && (number == SIGSEGV || number == SIGBUS));
    if (restarts && restarters < handlers)
        demands[number].disputed_flags |= SA_RESTART;
    if (stack_changers && !changes_stack)
        demands[number].disputed_flags |= SA_ONSTACK;
    return (restarts ? SA_RESTART : 0) | (changes_stack ? SA_ONSTACK : 0);
}

int actions_disputed_flags(int number)
{
    return demands[number].disputed_flags;
}

/* A handler interrupts sleeps, so the kernel gets none where it can do the right thing by itself.
 */
static struct sigaction shared_action(int number)
{
    enum { PLAIN_FLAGS = SA_ONSTACK | SA_NODEFER | SA_RESTART };
    bool is_wanted = demands[number].handlers || demands[number].watchers;
    if (!is_wanted && demands[number].ignorers == job.npes)
        return (struct sigaction){.sa_handler = SIG_IGN};
    if (!is_wanted && !demands[number].ignorers && is_handler(&inherited[number]))
        return inherited[number];
    if (!is_wanted && !demands[number].ignorers && default_action_of(number) != DEFAULT_ENDS)
        return (struct sigaction){.sa_handler = SIG_DFL};
    int flags = demands[number].handlers ? shared_flags(number) : PLAIN_FLAGS;
    return (struct sigaction){.sa_sigaction = dispatch, .sa_flags = flags | SA_SIGINFO};
}

static void tell_kernel(int number)
{
    struct sigaction action = shared_action(number);
    sigaction(number, &action, NULL);
}

/* Valgrind keeps the last signal, so that one is taken over only if a PE asks for it. */
void actions_prepare(void (*dispatcher)(int, siginfo_t *, void *))
{
    dispatch = dispatcher;
    for (int number = 1; number < NSIG; number++) {
        if (!is_programs(number) || sigaction(number, NULL, &inherited[number]) != 0)
            continue;
        demands[number].ignorers = inherited[number].sa_handler == SIG_IGN ? job.npes : 0;
        if (inherited[number].sa_handler == SIG_DFL && number != SIGRTMAX)
            tell_kernel(number);
    }
}

/* Not SIGQUIT, for which every Fortran program has a handler. */
static bool include_request(const struct sigaction *actions)
{
    for (int number = SIGRTMIN; number < NSIG; number++)
        if (is_handler(&actions[number]))
            return true;
    return is_handler(&actions[SIGHUP]) || is_handler(&actions[SIGTERM]);
}

static bool handles_with(const struct sigaction *action, int flag)
{
    return is_handler(action) && action->sa_flags & flag;
}

static void set_action(struct process_pe *state, int number, const struct sigaction *action)
{
    if (!state->actions) {
        struct sigaction *actions = allocate(NSIG, sizeof *actions);
        for (int each = 1; each < NSIG; each++)
            actions[each] = actions_get(this_pe, each);
        state->actions = actions;
    }
    struct sigaction *own = &state->actions[number];
    demands[number].handlers += is_handler(action) - is_handler(own);
    demands[number].ignorers += (action->sa_handler == SIG_IGN) - (own->sa_handler == SIG_IGN);
    demands[number].restarters += handles_with(action, SA_RESTART) - handles_with(own, SA_RESTART);
    demands[number].stack_changers +=
        handles_with(action, SA_ONSTACK) - handles_with(own, SA_ONSTACK);
    *own = *action;
    this_pe->handles_requests = include_request(state->actions);
    this_pe->handles_interrupt = is_handler(&state->actions[SIGINT]);
    tell_kernel(number);
}

/* Once for each signal, since the child may change it afterwards. posix_spawn may have had the
 * kernel put the default in the dispatcher's place. */
static void hand_to_child(int number)
{
    static THREAD_LOCAL pid_t child;
    static THREAD_LOCAL uint64_t handed;
    handed = child == getpid() ? handed : 0;
    child = getpid();
    struct sigaction present, own = actions_get(this_pe, number);
    if (handed & signal_bit(number) || glibc.__libc_sigaction(number, NULL, &present) != 0)
        return;
    handed |= signal_bit(number);
    if (present.sa_sigaction == dispatch || (own.sa_handler == SIG_IGN && getppid() == job_pid))
        glibc.__libc_sigaction(number, &own, NULL);
}

void actions_enter_child(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_programs(number))
            hand_to_child(number);
}

int actions_change(int number, const struct sigaction *action, struct sigaction *old)
{
    if (is_programs(number) && is_in_child())
        hand_to_child(number);
    if (!is_programs(number) || !is_in_pe())
        return glibc.__libc_sigaction(number, action, old);
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    sigset_t mask;
    block_all_signals(&mask);
    pthread_mutex_lock(&lock);
    struct sigaction before = actions_get(this_pe, number);
    if (action)
        set_action(own_state(), number, &wanted);
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (old)
        *old = before;
    return 0;
}

void actions_watch(int number)
{
    if (atomic_fetch_or(&own_state()->watched_signals, signal_bit(number)) & signal_bit(number))
        return;
    sigset_t mask;
    block_all_signals(&mask);
    pthread_mutex_lock(&lock);
    demands[number].watchers++;
    tell_kernel(number);
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
