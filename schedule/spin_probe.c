/* The samples come from a timer on the thread's own CPU time, whose signal the kernel raises on the
 * way back to the program. So it cuts no sleep short. */
#include "schedule/spin_probe.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

/* It is harmless if it comes late, and debuggers pass it on in silence. */
enum { PROBE_SIGNAL = SIGURG };
enum { PERIOD_NANOSECONDS = 1000000, MOST_STATES = 16, REPEATS_OF_A_SPIN = 6, STACK_BYTES = 256 };
/* x86-64 lets a function keep its variables so far below the stack pointer. */
enum { RED_ZONE = 128 };

static timer_t timer;
static bool is_on;
static _Atomic unsigned probes, spinning_in; /* the second is the probe that found a spin */

static struct {
    unsigned probe, count, repeats;
    uint64_t states[MOST_STATES];
} seen;

__attribute__((no_sanitize("address"))) static uint64_t mix(uint64_t hash, const void *start,
                                                            size_t size)
{
    for (size_t index = 0; index < size; index++)
        hash = (hash ^ ((const unsigned char *)start)[index]) * 0x100000001b3;
    return hash;
}

/* A loop of system calls may get on with its work in the kernel alone. */
#if defined(__x86_64__)
static bool follows_system_call(const mcontext_t *machine)
{
    return machine->gregs[REG_RCX] == machine->gregs[REG_RIP];
}

static uint64_t hash_registers(const mcontext_t *machine, uintptr_t *stack)
{
    *stack = (uintptr_t)machine->gregs[REG_RSP] - RED_ZONE;
    uint64_t hash = mix(1, machine->gregs, (REG_RIP + 1) * sizeof *machine->gregs);
    return mix(mix(hash, machine->fpregs->_st, sizeof machine->fpregs->_st), machine->fpregs->_xmm,
               sizeof machine->fpregs->_xmm);
}
#elif defined(__aarch64__)
static bool follows_system_call(const mcontext_t *machine)
{
    return ((const uint32_t *)machine->pc)[-1] == 0xd4000001; /* svc #0 */
}

static uint64_t hash_registers(const mcontext_t *machine, uintptr_t *stack)
{
    *stack = machine->sp;
    uint64_t hash = mix(machine->pc, machine->regs, sizeof machine->regs);
    return mix(hash, machine->__reserved, sizeof(struct fpsimd_context));
}
#endif

static uint64_t state_of(const mcontext_t *machine)
{
    uintptr_t stack;
    uint64_t hash = hash_registers(machine, &stack);
    bool is_on_own_stack =
        stack - (uintptr_t)this_thread->stack < this_thread->stack_size - STACK_BYTES;
    return is_on_own_stack ? mix(hash, (const void *)stack, STACK_BYTES) : hash;
}

static void take_sample(int number __attribute__((unused)), siginfo_t *details, void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    if (details->si_code != SI_TIMER || !this_thread || follows_system_call(machine))
        return;
    unsigned probe = (unsigned)details->si_value.sival_int, index = 0;
    if (seen.probe != probe || seen.count == MOST_STATES) {
        seen.probe = probe;
        seen.count = seen.repeats = 0;
    }
    uint64_t state = state_of(machine);
    while (index < seen.count && seen.states[index] != state)
        index++;
    if (index == seen.count)
        seen.states[seen.count++] = state;
    else if (++seen.repeats >= REPEATS_OF_A_SPIN + seen.count)
        spinning_in = probe;
}

void spin_probe_start(const struct thread *thread)
{
    struct sigaction present;
    clockid_t clock;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = PROBE_SIGNAL,
                             .sigev_value.sival_int = (int)(probes + 1)};
    event._sigev_un._tid = thread->kernel_id;
    if (is_on || sigaction(PROBE_SIGNAL, NULL, &present) || present.sa_handler != SIG_DFL ||
        pthread_getcpuclockid(thread->handle, &clock) || timer_create(clock, &event, &timer))
        return;
    probes++;
    is_on = true;
    sigaction(PROBE_SIGNAL,
              &(struct sigaction){.sa_sigaction = take_sample,
                                  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
              NULL);
    struct timespec period = {0, PERIOD_NANOSECONDS};
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}

void spin_probe_stop(void)
{
    struct sigaction present;
    if (!is_on)
        return;
    is_on = false;
    timer_delete(timer);
    if (!sigaction(PROBE_SIGNAL, NULL, &present) && present.sa_sigaction == take_sample)
        sigaction(PROBE_SIGNAL, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

bool spin_probe_finds_spin(void)
{
    return is_on && spinning_in == probes;
}
