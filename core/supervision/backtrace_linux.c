/* Taking backtraces: the signal, the unwinder and the processor's registers. */
#include "core/memory.h"
#include "core/supervision/backtrace.h"
#include "core/supervision/timed_sleep.h"
#include "core/symbols/errand.h"

#include <errno.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

/* A thread that has blocked the signal never answers. */
enum { TIMEOUT_NANOSECONDS = 400000000, STEP_NANOSECONDS = 500000 };

/* The handlers' own frames come first. */
enum { HANDLER_FRAMES = 16 };

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gregs[REG_RIP]
#define STACK_POINTER(context) (context)->uc_mcontext.gregs[REG_RSP]
#define CALL_RESULT(context) (context)->uc_mcontext.gregs[REG_RAX]

static void undo_call(ucontext_t *context)
{
    PROGRAM_COUNTER(context) = *(greg_t *)STACK_POINTER(context) - 1;
    STACK_POINTER(context) += (greg_t)sizeof(greg_t);
}
#elif defined(__aarch64__)
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.pc
#define STACK_POINTER(context) (context)->uc_mcontext.sp
#define CALL_RESULT(context) (context)->uc_mcontext.regs[0]

static void undo_call(ucontext_t *context)
{
    PROGRAM_COUNTER(context) = context->uc_mcontext.regs[30] - 4;
}
#endif

static THREAD_LOCAL const ucontext_t *fault_context;
static THREAD_LOCAL sigjmp_buf *unwinder_escape;

/* The traces being taken, or NULL; a handler that comes too late must leave them alone. */
static _Atomic(struct backtrace *) wanted;
static _Atomic size_t wanted_count;
static _Atomic uint32_t answers, handlers_at_work, rounds_finished;

uintptr_t stack_pointer_of(const ucontext_t *context)
{
    return (uintptr_t)STACK_POINTER(context);
}

void backtrace_note_fault(ucontext_t *context, const void *address)
{
    if (unwinder_escape)
        siglongjmp(*unwinder_escape, 1);
    /* After a call through a bad pointer, the unwinder could not find the caller. */
    if ((uintptr_t)PROGRAM_COUNTER(context) == (uintptr_t)address)
        undo_call(context);
    fault_context = context;
}

/* The frames that were reached before a fault are kept. */
static void unwind_into(void **frames, int capacity)
{
    sigjmp_buf escape;
    if (sigsetjmp(escape, true) == 0) {
        unwinder_escape = &escape;
        backtrace(frames, capacity);
    }
    unwinder_escape = NULL;
}

/* The interpreter may have been interrupted between two frames. */
static void capture_traceback(const struct backtrace *trace)
{
    sigjmp_buf escape;
    if (trace->traceback && sigsetjmp(escape, true) == 0) {
        unwinder_escape = &escape;
        traceback_capture(trace->thread->pe->python, trace->traceback);
    }
    unwinder_escape = NULL;
}

static void unwind(struct backtrace *trace, const ucontext_t *context)
{
    void *frames[HANDLER_FRAMES + MOST_FRAMES] = {0};
    uintptr_t interrupted = (uintptr_t)PROGRAM_COUNTER(context);
    unwind_into(frames, (int)COUNT_OF(frames));

    int first = 0;
    while (first < HANDLER_FRAMES && (uintptr_t)frames[first] != interrupted)
        first++;
    trace->frames[0] = (void *)(interrupted + 1);
    trace->count = 1;
    while (first < HANDLER_FRAMES && trace->count < MOST_FRAMES && frames[first + trace->count]) {
        trace->frames[trace->count] = frames[first + trace->count];
        trace->count++;
    }
}

static void answer(int number __attribute__((unused)), siginfo_t *details, void *context)
{
    int saved_errno = errno;
    uint32_t round = rounds_finished;
    handlers_at_work++;
    struct backtrace *traces = details->si_code == SI_QUEUE ? wanted : NULL;
    size_t index = (size_t)details->si_value.sival_int;
    bool is_wanted = traces && index < wanted_count;
    if (is_wanted) {
        unwind(&traces[index], fault_context ? fault_context : context);
        capture_traceback(&traces[index]);
        answers++;
    }
    handlers_at_work--;

    /* Staying here leaves the cores to those who have yet to answer. */
    while (is_wanted && rounds_finished == round)
        os_sleep_on(&rounds_finished, round, OS_FOREVER);
    /* A sleep that the signal cut short must not seem to the program to be over. */
    while (is_wanted && job.program->owns_process && !fault_context &&
           (long)CALL_RESULT((ucontext_t *)context) == -EINTR)
        pause();
    errno = saved_errno;
}

static void await_answers(size_t count)
{
    uint64_t silence = 0;
    for (uint32_t seen = answers; seen < count && silence < TIMEOUT_NANOSECONDS; seen = answers) {
        silence += timed_sleep(&answers, seen, STEP_NANOSECONDS);
        if (answers != seen)
            silence = 0;
    }
}

/* Allocates nothing once the signals are out: an interrupted thread may hold malloc's lock. */
void backtraces_take(struct backtrace *traces, size_t count)
{
    if (!count)
        return;
    load_unwinder();
    for (struct backtrace *trace = traces; trace < traces + count; trace++)
        trace->traceback =
            cpython_of(trace->thread->pe) ? allocate(1, sizeof *trace->traceback) : NULL;
    struct sigaction former,
        action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigaction(BACKTRACE_SIGNAL, &action, &former);
    answers = 0;
    wanted_count = count;
    wanted = traces;
    for (size_t index = 0; index < count; index++)
        pthread_sigqueue(traces[index].thread->handle, BACKTRACE_SIGNAL,
                         (union sigval){.sival_int = (int)index});
    await_answers(count);
    wanted = NULL;
    while (handlers_at_work)
        os_sleep_on(&handlers_at_work, handlers_at_work, STEP_NANOSECONDS);
    rounds_finished++;
    os_wake_all(&rounds_finished);
    sigaction(BACKTRACE_SIGNAL, &former, NULL);
    for (struct backtrace *trace = traces; trace < traces + count; trace++) {
        if (trace->traceback)
            backtrace_merge_traceback(trace);
        free(trace->traceback);
    }
}
