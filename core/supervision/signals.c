#include "core/supervision/signals.h"

#include "core/job/ending.h"
#include "core/supervision/crash.h"
#include "core/system/os.h"

#include <stdlib.h>
#include <unistd.h>

/* Room for three nested handlers and the unwinder. Untouched, it costs no memory. */
enum { SIGNAL_STACK_SIZE = 96 << 10 };

/* `timeout` signals the process and then its group, so a second signal that soon is the same one.
 */
enum { IMPATIENCE_NANOSECONDS = 1000000000 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

static pid_t process_id; /* also that of a forked child's parent */
static pthread_t supervisor;
static _Atomic int interruption;
static _Atomic bool is_interruption_handled;
static _Atomic uint64_t interrupted_at;
static THREAD_LOCAL void *signal_stack;

void signals_interrupt(int number, bool is_handled_by_some)
{
    uint64_t now = os_nanoseconds(), first = 0;
    if (atomic_compare_exchange_strong(&interrupted_at, &first, now)) {
        is_interruption_handled = is_handled_by_some;
        interruption = number;
    } else if (now > first + IMPATIENCE_NANOSECONDS) {
        die_by_signal(number);
    }
    job_wake_supervisor();
}

void signals_crash(const siginfo_t *details, ucontext_t *context)
{
    if (pthread_equal(pthread_self(), supervisor)) {
        crash_give_up();
        die_by_signal(details->si_signo);
    }
    crash_record(details, context);
}

static void handle(int number, siginfo_t *details, void *context)
{
    if (getpid() != process_id)
        die_by_signal(number);
    if (details->si_code == SI_USER)
        signals_interrupt(number, false);
    else
        signals_crash(details, context);
}

static void install(int number)
{
    struct sigaction present,
        ours = {.sa_sigaction = handle,
                .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    if (sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        sigaction(number, &ours, NULL);
}

void signals_install(void)
{
    process_id = getpid();
    supervisor = pthread_self();
    for (size_t index = 0; index < COUNT_OF(fatal_signals); index++)
        install(fatal_signals[index]);
}

void signals_uninstall(void)
{
    interruption = 0;
    interrupted_at = 0;
    for (size_t index = 0; index < COUNT_OF(fatal_signals); index++) {
        struct sigaction present;
        if (sigaction(fatal_signals[index], NULL, &present) == 0 && present.sa_sigaction == handle)
            sigaction(fatal_signals[index], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

int signals_interruption(void)
{
    return interruption;
}

bool signals_interruption_is_handled(void)
{
    return is_interruption_handled;
}

void signals_enter_thread(void)
{
    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE))
        return;
    signal_stack = malloc(SIGNAL_STACK_SIZE);
    if (signal_stack)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

void signals_leave_thread(void)
{
    if (signal_stack && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        free(signal_stack);
    signal_stack = NULL;
}
