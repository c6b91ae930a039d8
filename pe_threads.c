/* Every thread of a PE starts here, takes on its PE's identity, and gives it up when it ends. */
#include "pe_threads.h"

#include "core/job/ending.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "core/supervision/signals.h"
#include "core/system/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef __typeof__(pthread_create) thread_creator;

struct helper {
    struct thread *thread;
    void *(*routine)(void *);
    thrd_start_t c11_routine; /* in its place */
    void *argument;
    bool is_seen; /* by the sanitizer */
    sigset_t mask;
};

const struct thread_hooks *pe_thread_hooks;

static pthread_t *main_threads;
static int main_thread_count;
static sigset_t main_mask;

/* No PE runs until all exist: a job that cannot start has then done nothing, and a debugger
 * finds every PE there, loaded and named, at its first breakpoint. */
enum { GATE_CLOSED, GATE_OPEN, GATE_REFUSED };
static _Atomic uint32_t gate;
static _Atomic int arrivals;

static pthread_once_t is_prepared = PTHREAD_ONCE_INIT;
static thread_creator *first_creator, *next_creator, *sanitizer_creator;
static pthread_key_t leaving;

/* A sanitizer's pthread_create must see every thread, and it may pass it on to ours. */
static THREAD_LOCAL bool is_in_sanitizer;

/* Runs as the destructor of a key, after one more round, so that the program's destructors of
 * thread-local data still belong to their PE. */
static void leave(void *argument)
{
    static THREAD_LOCAL bool has_let_others_go_first;
    struct thread *thread = argument;
    if (!has_let_others_go_first) {
        has_let_others_go_first = true;
        pthread_setspecific(leaving, thread);
        return;
    }
    if (pe_thread_hooks)
        pe_thread_hooks->end();
    if (thread->state == THREAD_RUNNING && !job.is_over)
        observe_notice((struct op){.kind = OP_THREAD_END, .thread = thread});
    signals_leave_thread();
    job_adopt_thread(NULL);
    job_remove_thread(thread);
}

static void unbar_gate(uint32_t state)
{
    gate = state;
    os_wake_all(&gate);
}

static void pass_gate(void)
{
    if (++arrivals == job.npes)
        unbar_gate(GATE_OPEN);
    while (gate == GATE_CLOSED)
        os_sleep_on(&gate, GATE_CLOSED, OS_FOREVER);
}

/* With libc's own signals, which the thread that it starts for timers must block. */
static void set_mask(const sigset_t *mask, sigset_t *old)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, old, NSIG / CHAR_BIT);
}

/* A thread is created with its signals blocked, so that none finds it without its PE. */
static void enter(struct thread *thread, const sigset_t *mask)
{
    pthread_attr_t attributes;
    thread->handle = pthread_self();
    if (pthread_getattr_np(thread->handle, &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&thread->stack, &thread->stack_size);
        pthread_attr_destroy(&attributes);
    }
    thread->kernel_id = gettid();
    job_adopt_thread(thread);
    pthread_setspecific(leaving, thread);
    signals_enter_thread();
    if (pe_thread_hooks)
        pe_thread_hooks->begin();
    set_mask(mask, NULL);
    if (thread->is_main)
        pass_gate();
    observe_notice((struct op){.kind = OP_THREAD_START, .thread = thread});
    if (pe_thread_hooks)
        pe_thread_hooks->before_routine();
}

static void prepare(void)
{
    sanitizer_creator = (thread_creator *)dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
    dlerror();
    first_creator = (thread_creator *)dlsym(RTLD_DEFAULT, "pthread_create");
    next_creator = (thread_creator *)dlsym(RTLD_NEXT, "pthread_create");
    pthread_key_create(&leaving, leave);
}

static int call_creator(bool is_seen, pthread_t *handle, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument)
{
    is_in_sanitizer = sanitizer_creator && !is_seen;
    int error =
        (is_in_sanitizer ? sanitizer_creator : next_creator)(handle, attributes, routine, argument);
    is_in_sanitizer = false;
    return error;
}

static int create_system_thread(struct thread *thread, bool is_seen, pthread_t *handle,
                                const pthread_attr_t *attributes, void *(*routine)(void *),
                                void *argument)
{
    pthread_once(&is_prepared, prepare);
    if (pe_thread_hooks)
        pe_thread_hooks->count(thread->pe, 1);
    int error = call_creator(is_seen, handle, attributes, routine, argument);
    if (error && pe_thread_hooks)
        pe_thread_hooks->count(thread->pe, -1);
    if (error)
        job_remove_thread(thread);
    return error;
}

void pe_end(int status)
{
    void (*check_exit)(int) = this_pe->check_exit;
    if (check_exit)
        check_exit(status);
    if (job.program->note_exit)
        job.program->note_exit(status);
    job_note_pe_exit(status);
    thread_stop();
}

static void *run_main_thread(void *argument)
{
    struct thread *thread = argument;
    char name[16];
    snprintf(name, sizeof name, "PE %d", thread->pe->number);
    pthread_setname_np(pthread_self(), name);
    thread->first_frame = __builtin_frame_address(0);
    enter(thread, &main_mask);
    if (gate == GATE_REFUSED)
        thread_stop();
    pe_end(job.program->run(thread->pe));
}

void pe_thread_become(struct thread *thread, const sigset_t *mask)
{
    pthread_once(&is_prepared, prepare);
    enter(thread, mask);
}

static int start_main_thread(void *attributes)
{
    struct thread *thread = job_add_thread(&job.pes[main_thread_count], true);
    return create_system_thread(thread, false, &main_threads[main_thread_count], attributes,
                                run_main_thread, thread);
}

bool pe_threads_start(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t room = job.program->stack_room ? job.program->stack_room() : 0;
    pthread_attr_setguardsize(&attributes, STACK_GUARD_SIZE + room);
    if (job.program->stack_size)
        pthread_attr_setstacksize(&attributes, job.program->stack_size);
    main_threads = allocate((size_t)job.npes, sizeof *main_threads);

    gate = GATE_CLOSED;
    arrivals = 0;
    int error = 0;
    block_all_signals(&main_mask);
    for (main_thread_count = 0; main_thread_count < job.npes; main_thread_count++) {
        error = pe_thread_hooks ? pe_thread_hooks->start_main(start_main_thread, &attributes)
                                : start_main_thread(&attributes);
        if (error) {
            fprintf(stderr,
                    "shmemu: cannot start threads for more than %d of %d PEs (%s); the limits are "
                    "`ulimit -u`, `ulimit -v` and `ulimit -d` with `ulimit -s`, the cgroup's "
                    "pids.max and vm.max_map_count\n",
                    main_thread_count, job.npes, strerror(error));
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        unbar_gate(GATE_REFUSED);
    return !error;
}

static bool has_threads(void)
{
    pthread_mutex_lock(&job.threads_lock);
    bool has_any = job.threads;
    pthread_mutex_unlock(&job.threads_lock);
    return has_any;
}

/* When a job ends early, a PE's other threads may be inside a call, whose state is about to be
 * freed. They stop there. One that is elsewhere may go on for ever, hence the limit. */
static void await_other_threads(void)
{
    enum { PATIENCE_NANOSECONDS = 1000000000, STEP_MICROSECONDS = 200 };
    uint64_t limit = os_nanoseconds() + PATIENCE_NANOSECONDS;
    while (job_end_is_requested() && has_threads() && os_nanoseconds() < limit)
        usleep(STEP_MICROSECONDS);
}

void pe_threads_collect(void)
{
    while (main_thread_count)
        pthread_join(main_threads[--main_thread_count], NULL);
    await_other_threads();
    free(main_threads);
    main_threads = NULL;
}

static void *run_helper_thread(void *argument)
{
    struct helper helper = *(struct helper *)argument;
    free(argument);
    enter(helper.thread, &helper.mask);
    if (helper.c11_routine)
        return (void *)(intptr_t)helper.c11_routine(helper.argument);
    return helper.routine(helper.argument);
}

static int create_helper_thread(pthread_t *handle, const pthread_attr_t *attributes,
                                struct helper what)
{
    struct helper *helper = allocate(1, sizeof *helper);
    *helper = what;
    helper->thread = job_add_thread(this_pe, false);
    observe_notice((struct op){.kind = OP_THREAD_CREATE, .thread = helper->thread});
    sigset_t all, own = {0};
    set_mask(memset(&all, -1, sizeof all), &own);
    if (!attributes || pthread_attr_getsigmask_np(attributes, &helper->mask) != 0)
        helper->mask = own;
    int error = create_system_thread(helper->thread, what.is_seen, handle, attributes,
                                     run_helper_thread, helper);
    set_mask(&own, NULL);
    if (error)
        free(helper);
    return error;
}

int pe_thread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                     void *argument)
{
    if (!this_thread)
        return pthread_create(handle, attributes, routine, argument);
    return create_helper_thread(handle, attributes,
                                (struct helper){.routine = routine, .argument = argument});
}

/* This and thrd_create replace libc's for every library, so that a thread belongs to the PE that
 * starts it. Where a sanitizer's definition comes first, a call that gets here has been through it.
 */
static int create_for_any_library(pthread_t *handle, const pthread_attr_t *attributes,
                                  void *(*routine)(void *), void *argument)
{
    pthread_once(&is_prepared, prepare);
    bool is_seen = sanitizer_creator && first_creator != create_for_any_library;
    if (is_in_sanitizer)
        return next_creator(handle, attributes, routine, argument);
    if (!this_thread)
        return call_creator(is_seen, handle, attributes, routine, argument);
    return create_helper_thread(
        handle, attributes,
        (struct helper){.routine = routine, .argument = argument, .is_seen = is_seen});
}

EXPORT thread_creator pthread_create __attribute__((alias("create_for_any_library")));

int pe_c11_thread_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    if (!this_thread)
        return ((__typeof__(&thrd_create))dlsym(RTLD_NEXT, "thrd_create"))(handle, routine,
                                                                           argument);
    int error = create_helper_thread(handle, NULL,
                                     (struct helper){.c11_routine = routine, .argument = argument});
    return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    return pe_c11_thread_create(thr, func, arg);
}
