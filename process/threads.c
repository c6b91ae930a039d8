#include "process/threads.h"

#include "core/job/ending.h"
#include "core/supervision/signals.h"
#include "process/cpu.h"
#include "process/image/copies.h"
#include "process/image/fixups.h"
#include "process/image/image.h"
#include "process/image/thread_locals.h"
#include "process/io/outlet.h"
#include "process/io/streams.h"
#include "process/join/inheritance.h"
#include "process/join/join.h"
#include "process/kernel/cpu_time.h"
#include "process/kernel/limits.h"
#include "process/kernel/tables.h"
#include "process/libc/glibc.h"
#include "process/libc/keys.h"
#include "process/libc/replacement.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <utlist.h>

enum {
    STOP_ATTEMPTS = 1000,
    STOP_RETRY_MICROSECONDS = 50,
    CONTENDED_LOCK = 2, /* what glibc's locks wait on */
};

static void count_threads(struct pe *pe, int change)
{
    if (atomic_fetch_add(&pe->process->thread_count, change) > 0)
        pe->process->has_started_threads = true;
}

static void begin_thread(void)
{
    if (this_thread->is_main) {
        tables_separate();
        image_relocate(this_pe->number);
        own_state()->main_thread_id = this_thread->kernel_id;
        own_state()->main_thread_vector = cpu_thread_vector();
        streams_connect();
        inherit_kernel_state();
    }
    if (this_pe->executable)
        thread_locals_begin(own_executable()->object);
    if (!this_thread->is_main) /* or a dlopen could come after its turn and before it is listed */
        copies_hold();
    fixups_apply_thread_locals(this_pe->number);
    glibc_begin_thread();
    tasks_add();
    if (!this_thread->is_main) {
        copies_let_go();
        delivery_renew_notices(); /* it may be the one that takes a pending signal */
    }
}

/* The thread may have been created with all signals blocked. */
static void stop_if_pe_has_ended(void)
{
    if (!this_thread->is_main && !(own_state()->watched_signals & signal_bit(STOP_SIGNAL)))
        unblock_signal(STOP_SIGNAL);
    if (own_state()->is_ending)
        thread_stop();
}

/* The last one of a PE exits it. */
static void end_thread(void)
{
    outlet_abandon();
    keys_run_destructors();
    if (is_in_child())
        return;
    if (--own_state()->thread_count == 0)
        OWN_LIBC(exit)(0);
    cpu_time_end_thread();
    tasks_remove();
}

const struct thread_hooks process_thread_hooks = {tables_start_thread, count_threads, begin_thread,
                                                  stop_if_pe_has_ended, end_thread};

int threads_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    pthread_attr_t defaults;
    if (!limits_allow_task())
        return EAGAIN;
    if (attributes || OWN_LIBC(pthread_getattr_default_np)(&defaults) != 0)
        return pe_thread_create(handle, attributes, routine, argument);
    int error = pe_thread_create(handle, &defaults, routine, argument);
    pthread_attr_destroy(&defaults);
    return error;
}

/* A wait that is published, and not being withdrawn. */
static bool is_asleep_in_library(void)
{
    struct thread *thread = this_thread;
    if (pthread_mutex_trylock(&thread->sleep_lock) != 0)
        return false;
    bool is_asleep = thread->sleeping_in;
    pthread_mutex_unlock(&thread->sleep_lock);
    return is_asleep;
}

static bool is_blocked(struct interruption at)
{
    size_t size = sizeof CPU_SYSTEM_CALL - 1;
    if (at.result == -EINTR && memcmp(at.next_instruction - size, CPU_SYSTEM_CALL, size) == 0)
        return true;
    bool waits_for_lock = at.call == SYS_futex && (int)at.third_argument == CONTENDED_LOCK &&
                          (at.second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT;
    if (memcmp(at.next_instruction, CPU_SYSTEM_CALL, size) != 0)
        return false;
    return at.call == SYS_futex ? !waits_for_lock || is_asleep_in_library()
                                : at.call == SYS_read || at.call == SYS_wait4 ||
                                      at.call == SYS_accept || at.call == SYS_recvfrom;
}

/* Inside libc or the runtime the thread may hold a lock that other PEs need, malloc's for one. So
 * it stops only in other code, or where it has gone to sleep. Otherwise it is asked again. */
void threads_stop_if_harmless(const ucontext_t *context)
{
    struct interruption at = cpu_interruption(context);
    const struct elf_object *object = object_at(original_of(at.next_instruction));
    if (!outlet_is_entered() && ((object && object->role == ROLE_PRIVATE) || is_blocked(at)))
        thread_stop();
}

static bool is_own_and_running(const struct thread *thread)
{
    return thread->pe == this_pe && thread->kernel_id && thread->state == THREAD_RUNNING;
}

static bool ask_others_to_stop(void)
{
    bool has_asked = false;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread) {
        if (thread != this_thread && is_own_and_running(thread)) {
            tgkill(getpid(), thread->kernel_id, STOP_SIGNAL);
            has_asked = true;
        }
    }
    pthread_mutex_unlock(&job.threads_lock);
    return has_asked;
}

bool threads_stop_others(void)
{
    if (atomic_exchange(&own_state()->is_ending, true))
        thread_stop();
    if (!own_state()->has_started_threads)
        return true;
    actions_watch(STOP_SIGNAL);
    int attempt = 0;
    while (ask_others_to_stop() && ++attempt < STOP_ATTEMPTS)
        usleep(STOP_RETRY_MICROSECONDS);
    return attempt < STOP_ATTEMPTS;
}

static pid_t own_getpid(void)
{
    return is_in_pe() ? shown_id_of_pe(this_pe) : getpid();
}

static pid_t own_getppid(void)
{
    const struct rank_record *record = is_in_pe() ? join_record(this_pe->number) : NULL;
    pid_t parent = record ? record->facts.parent : getppid();
    return parent == job_pid && has_own_state() ? shown_id_of_pe(this_pe) : parent;
}

static int own_tgkill(pid_t process, pid_t thread, int number)
{
    return tgkill(pe_with_id(process) ? job_pid : process, thread, number);
}

/* To the kernel, PE 0's ID is the supervisor's. */
static pid_t main_thread_of(pid_t id)
{
    id = kernel_id_for(id);
    return id == job_pid && is_in_pe() ? job.pes->process->main_thread_id : id;
}

static int own_sched_setaffinity(pid_t id, size_t size, const cpu_set_t *cores)
{
    return sched_setaffinity(main_thread_of(id), size, cores);
}

static int own_sched_getaffinity(pid_t id, size_t size, cpu_set_t *cores)
{
    return sched_getaffinity(main_thread_of(id), size, cores);
}

static int own_sem_wait(sem_t *semaphore)
{
    struct thread *thread = this_thread;
    if (thread)
        thread->is_in_semaphore = true;
    int result = sem_wait(semaphore);
    if (thread)
        thread->is_in_semaphore = false;
    return result;
}

/* A process's main thread has no guard, and its stack may have grown. CPython takes the guard's
 * size off the stack: told of ours, it would think the stack full, and free no objects. */
static int own_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    int error = pthread_getattr_np(thread, attributes);
    if (error || !this_thread || !this_thread->is_main || !pthread_equal(thread, pthread_self()))
        return error;
    pthread_attr_setguardsize(attributes, 0);
    return pthread_attr_setstack(attributes, this_thread->stack, this_thread->stack_size);
}

const struct replacement thread_replacements[] = {
    REPLACE(pthread_create, threads_create),
    REPLACE(thrd_create, pe_c11_thread_create),
    REPLACE(pthread_getattr_np, own_pthread_getattr_np),
    REPLACE(getpid, own_getpid),
    REPLACE(getppid, own_getppid),
    REPLACE(tgkill, own_tgkill),
    REPLACE(sched_setaffinity, own_sched_setaffinity),
    REPLACE(sched_getaffinity, own_sched_getaffinity),
    REPLACE(sem_wait, own_sem_wait),
    {0},
};
