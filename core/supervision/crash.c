#include "core/supervision/crash.h"

#include "core/findings/blame.h"
#include "core/findings/finding.h"
#include "core/findings/finding_log.h"
#include "core/findings/finding_stream.h"
#include "core/job/ending.h"
#include "core/memory.h"
#include "core/supervision/backtrace.h"
#include "core/system/os_signals.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum { TIMEOUT_SECONDS = 8 };

/* How far below the stack pointer an access to the stack may be. */
enum { STACK_REACH = 64 << 10 };

/* It lives on the stack of the handler, which never returns. */
struct crash {
    struct thread *thread; /* NULL for one of no PE, which is recorded only with a culprit */
    struct passed_buffer culprit;
    int signal;
    bool is_fault; /* the processor raised it, rather than a call of raise or abort */
    bool has_address, is_explained;
    const void *address;
    uintptr_t stack_pointer;
    struct crash *next;
};

struct cause {
    const char *headline, *help;
};

static _Atomic(struct crash *) crashes;
static _Atomic bool is_reported;

static int pe_of(const struct crash *crash)
{
    return crash->culprit.role ? crash->culprit.pe : crash->thread->pe->number;
}

void crash_give_up(void)
{
    const struct crash *crash = crashes;
    if (!crash || is_reported)
        return;
    while (crash->next)
        crash = crash->next;
    char text[256], name[SIGNAL_NAME_SIZE];
    int length = snprintf(text, sizeof text,
                          "shmemu: error[crash]: PE %d died of %s, in a state that allows no "
                          "backtrace\n  help: build with -fsanitize=address, or run with --gdb\n",
                          pe_of(crash), signal_name(crash->signal, name));
    (void)!write(STDERR_FILENO, text, (size_t)length);
    die_by_signal(crash->signal);
}

void crash_record(const siginfo_t *details, ucontext_t *context)
{
    int number = details->si_signo;
    bool is_fault = details->si_code > 0;
    bool is_memory_fault = is_fault && (number == SIGSEGV || number == SIGBUS);
    struct crash crash = {
        .thread = this_thread,
        .signal = number,
        .is_fault = is_fault,
        .has_address = is_memory_fault && details->si_code != SI_KERNEL,
        .address = details->si_addr,
        .stack_pointer = stack_pointer_of(context),
        .next = crashes,
    };
    backtrace_note_fault(context, crash.has_address ? crash.address : &crash);
    if (is_memory_fault)
        crash.culprit = blame_for_fault(crash.address);
    unblock_signal(BACKTRACE_SIGNAL);
    while ((crash.thread || crash.culprit.role) &&
           !atomic_compare_exchange_weak(&crashes, &crash.next, &crash))
        continue;
    job_request_end((struct outcome){.status = 128 + number, .signal = number});
    if (crash.thread) {
        crash.thread->state = THREAD_STOPPED;
        crash.thread->is_parked = true;
    }

    for (int second = 0; second < TIMEOUT_SECONDS; second++)
        sleep(1);
    crash_give_up();
    for (;;)
        pause();
}

bool crash_has_happened(void)
{
    return crashes != NULL;
}

void crashes_note_reported(void)
{
    is_reported = crash_has_happened();
}

static bool is_stack_overflow(const struct crash *crash)
{
    uintptr_t address = (uintptr_t)crash->address, end = (uintptr_t)crash->thread->stack;
    return crash->has_address && address < end && address + STACK_REACH >= crash->stack_pointer;
}

static const char *allocator_help(void)
{
    return job_is_mpi_alone() ? "free only what malloc returned, and only once (MPI_Alloc_mem goes "
                                "with MPI_Free_mem); -fsanitize=address finds overruns"
                              : "free only what malloc returned, and only once (shmem_malloc goes "
                                "with shmem_free); -fsanitize=address finds overruns";
}

static struct cause bad_access(const struct crash *crash, const char *help)
{
    return (struct cause){crash->signal == SIGSEGV ? "segmentation fault" : "bus error", help};
}

static bool is_in_allocator(const struct backtrace *trace)
{
    const char *callee = backtrace_users_call(trace).routine;
    return callee && !strstr(callee, "shmem") &&
           (strstr(callee, "free") || strstr(callee, "alloc"));
}

/* The backtrace need not show __assert_fail, which may end in a jump. But glibc keeps its last
 * words for debuggers. */
static bool has_assertion_failed(const struct pe *pe)
{
    const struct {
        unsigned size;
        char text[];
    } *const *message = pe->abort_message ? pe->abort_message : dlsym(RTLD_DEFAULT, "__abort_msg");
    return message && *message && strstr((*message)->text, "Assertion");
}

static struct cause cause_of_abort(const struct crash *crash, const struct backtrace *trace)
{
    static const char damage[] = "look for a write past the end of an array, or a bad or second "
                                 "free; building with -fsanitize=address finds the line";
    static const char uncaught[] = "an exception was not caught";
    static const char catch_it[] = "catch it, or remove its cause";
    static const struct {
        const char *function;
        struct cause cause;
    } known[] = {
        {"std::terminate", {uncaught, catch_it}},
        {"__cxa_throw", {uncaught, catch_it}},
        {"__gxx_personality_v0", {uncaught, catch_it}}, /* it came to a noexcept function */
        {"__stack_chk_fail", {"a local array was overrun", damage}},
        {"__chk_fail", {"a buffer was overrun", damage}},
    };
    for (size_t index = 0; index < COUNT_OF(known); index++)
        if (backtrace_passes_through(trace, known[index].function))
            return known[index].cause;
    if (is_in_allocator(trace))
        return (struct cause){"the C library rejected a pointer, or found its heap damaged",
                              allocator_help()};
    if (has_assertion_failed(crash->thread->pe))
        return (struct cause){"an assertion failed",
                              "the condition in this line is false on this PE"};
    return (struct cause){"the program aborted", NULL};
}

static struct cause cause_of(const struct crash *crash, const struct backtrace *trace)
{
    if (crash->signal == SIGABRT)
        return cause_of_abort(crash, trace);
    if (!crash->is_fault)
        return (struct cause){"the program raised a fatal signal", NULL};
    if (is_stack_overflow(crash))
        return (struct cause){"stack overflow",
                              "make large local arrays static or allocate them, look for a "
                              "recursion without end, or raise the limit with `ulimit -s`"};
    if (is_in_allocator(trace))
        return (struct cause){"segmentation fault in the C library's heap", allocator_help()};
    switch (crash->signal) {
    case SIGSEGV:
    case SIGBUS:
        return bad_access(crash, "check the pointers and indices in this line; a run with --gdb "
                                 "stops here, and -fsanitize=address finds earlier damage");
    case SIGFPE:
        return (struct cause){"arithmetic error", "look for an integer division by zero"};
    default:
        return (struct cause){"illegal instruction or trap",
                              "the compiler puts one where behavior is undefined, such as at the "
                              "end of a function that lacks a return"};
    }
}

static struct finding *crash_finding(const struct crash *crash, struct cause cause,
                                     struct call call)
{
    char name[SIGNAL_NAME_SIZE];
    struct finding *finding =
        finding_new(FINDING_CRASH, "%s (%s)", cause.headline, signal_name(crash->signal, name));
    finding_site(finding, pe_of(crash), call);
    if (cause.help)
        finding_help(finding, "%s", cause.help);
    return finding;
}

static void add_backtrace(struct finding *finding, const struct backtrace *trace)
{
    struct text_stream stream;
    backtrace_print(text_begin(&stream), trace);
    char *frames = text_end(&stream);
    finding_detail(finding, "%s", frames);
    free(frames);
}

/* With a backtrace only if the fault came within the call that was given the buffer. */
static void blame_buffer(const struct crash *crash, const struct backtrace *trace)
{
    const struct passed_buffer *buffer = &crash->culprit;
    struct cause cause = bad_access(crash, "check this call's pointer and size, and keep the "
                                           "memory for as long as the library may use it");
    struct finding *finding = crash_finding(crash, cause, buffer->call);
    finding_detail(finding, "the fault is in the %s of %s", buffer->role, buffer->call.routine);
    finding_address(finding, crash->has_address ? crash->address : buffer->start);
    if (trace)
        add_backtrace(finding, trace);
    findings_post(finding);
}

static void blame_line(const struct crash *crash, const struct backtrace *trace)
{
    struct call call = backtrace_users_call(trace);
    if (!call.return_address)
        call.return_address = trace->frames[0];
    struct finding *finding = crash_finding(crash, cause_of(crash, trace), call);
    if (is_stack_overflow(crash))
        finding_detail(finding, "the thread's stack holds %zu KiB",
                       crash->thread->stack_size >> 10);
    else if (crash->has_address)
        finding_address(finding, crash->address);
    else if (crash->is_fault && crash->signal == SIGSEGV)
        finding_detail(finding,
                       "a pointer or a return address is uninitialized, or was overwritten");
    add_backtrace(finding, trace);
    findings_post(finding);
}

/* Several threads may have run into one buffer, and it is reported once. */
static void note_explained(struct crash *first, const struct passed_buffer *buffer)
{
    struct crash *crash;
    LL_FOREACH(first, crash)
        crash->is_explained |= crash->culprit.role && crash->culprit.pe == buffer->pe &&
                               crash->culprit.call.return_address == buffer->call.return_address;
}

static bool is_in_culprits_call(const struct crash *crash, const struct backtrace *trace)
{
    return crash->thread->pe->number == crash->culprit.pe &&
           backtrace_has_frame(trace, crash->culprit.call.return_address);
}

void crashes_explain(void)
{
    struct crash *first = crashes, *crash;
    size_t count = 0, traced = 0;
    LL_COUNT(first, crash, count);
    struct backtrace *traces = allocate(count, sizeof *traces), *trace = traces;
    LL_FOREACH(first, crash)
        if (crash->thread)
            traces[traced++].thread = crash->thread;
    backtraces_take(traces, traced);
    LL_FOREACH(first, crash) {
        if (!crash->thread)
            continue;
        if (!crash->culprit.role) {
            blame_line(crash, trace);
        } else if (is_in_culprits_call(crash, trace)) {
            blame_buffer(crash, trace);
            note_explained(first, &crash->culprit);
        }
        trace++;
    }
    LL_FOREACH(first, crash)
        if (crash->culprit.role && !crash->is_explained) {
            blame_buffer(crash, NULL);
            note_explained(first, &crash->culprit);
        }
    free(traces);
}
