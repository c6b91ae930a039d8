#include "core/supervision/deadlock.h"

#include "core/job/observer.h"
#include "core/supervision/deadlock_os.h"
#include "core/symbols/errand.h"
#include "core/waiting/deadline.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#include <utarray.h>
#include <utlist.h>

enum { TRIES_TO_SEE_ASLEEP = 50, MICROSECONDS_BETWEEN_TRIES = 200 };

/* One look at all the threads. */
struct thread_scan {
    uint64_t fingerprint;       /* of which sleep each thread is in */
    bool is_thorough;           /* the kernel must confirm each of our sleeps */
    bool skips_foreign_threads; /* the threads of no PE */
    uint64_t deadline;          /* the earliest of any sleeper, or 0 */
    bool awaits_request;        /* a handler of SIGTERM or the like could end some thread's sleep */
    UT_array *known_ids;
    int foreign_sleepers_allowed;
};

static _Atomic pid_t ignored_id, errand_thread;

void deadlock_note_errand_thread(void)
{
    errand_thread = gettid();
}

void deadlock_ignore_this_thread(void)
{
    ignored_id = gettid();
}

static void note(struct thread_scan *scan, uint64_t value)
{
    scan->fingerprint = (scan->fingerprint ^ value) * 0x100000001b3;
}

/* pthread_join and std::future do not mark their futexes private, so the page has to tell. */
static bool is_stuck_in_kernel(pid_t id, struct thread_scan *scan)
{
    uint64_t switches;
    struct kernel_thread seen = kernel_thread_state(id);
    if (seen.state != KERNEL_ON_FUTEX || seen.is_timed ||
        !(seen.is_private || kernel_memory_is_private(seen.word)) ||
        !kernel_thread_switches(id, &switches))
        return false;
    note(scan, (uint64_t)id);
    note(scan, switches);
    return true;
}

/* A sleeper wakes now and then to look at its condition, hence the tries. */
static bool is_asleep_on(const struct bell *bell, const struct thread *thread)
{
    for (int tries = 0; tries < TRIES_TO_SEE_ASLEEP; tries++) {
        struct kernel_thread seen = kernel_thread_state(thread->kernel_id);
        if (seen.state == KERNEL_UNKNOWN || seen.word == (uintptr_t)&bell->rings ||
            (seen.word && seen.word == (uintptr_t)thread->parking_word))
            return true;
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return false;
}

/* A handler can post a semaphore or set a flag, but cannot send a message or join a barrier. The
 * idle threads of a pool do not count, or a handler that only cleans up would hide every deadlock.
 */
static bool could_be_woken_by_handler(const struct thread *thread, const struct wait *wait)
{
    if (wait)
        return wait->bell == &thread->pe->bell && wait->ringing == RUNG_LIGHTLY;
    return thread->is_main || thread->is_in_semaphore;
}

/* Python handles SIGINT whether or not the script waits for one. */
static bool handles_requests(const struct pe *pe)
{
    return pe->handles_requests || (pe->handles_interrupt && !pe->python);
}

static bool is_stuck(struct thread *thread, struct thread_scan *scan)
{
    pid_t id = thread->kernel_id;
    note(scan, thread->id);
    if (!id)
        return false;
    if (thread->is_parked)
        return !scan->is_thorough || kernel_thread_is_asleep(id);

    pthread_mutex_lock(&thread->sleep_lock);
    const struct wait *wait = thread->sleeping_in;
    bool sleeps_on =
        wait && (!scan->is_thorough || is_asleep_on(wait->bell, thread)) && !wait->is_over(wait);
    note(scan, thread->sleeps);
    scan->awaits_request |= handles_requests(thread->pe) && could_be_woken_by_handler(thread, wait);
    uint64_t deadline = wait ? wait_deadline(wait) : NO_DEADLINE;
    if (deadline != NO_DEADLINE && (!scan->deadline || deadline < scan->deadline))
        scan->deadline = deadline;
    pthread_mutex_unlock(&thread->sleep_lock);
    return wait ? sleeps_on : is_stuck_in_kernel(id, scan);
}

bool thread_is_stuck(struct thread *thread)
{
    return is_stuck(thread, &(struct thread_scan){0});
}

static int compare_ids(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

/* The C library starts threads past pthread_create, for timers and for asynchronous input. */
static bool is_known_or_stuck(pid_t id, void *argument)
{
    struct thread_scan *scan = argument;
    if (utarray_find(scan->known_ids, &id, compare_ids) || is_stuck_in_kernel(id, scan))
        return true;
    if (id == errand_thread)
        return kernel_thread_state(id).state == KERNEL_UNKNOWN;
    return scan->foreign_sleepers_allowed-- > 0 && kernel_thread_is_asleep(id);
}

static bool are_foreign_threads_stuck(struct thread_scan *scan)
{
    static const UT_icd id_type = {.sz = sizeof(pid_t)};
    const struct thread *thread;
    utarray_new(scan->known_ids, &id_type);
    DL_FOREACH(job.threads, thread)
        utarray_push_back(scan->known_ids, &(pid_t){thread->kernel_id});
    utarray_push_back(scan->known_ids, &(pid_t){ignored_id});
    utarray_sort(scan->known_ids, compare_ids);

    /* ThreadSanitizer keeps a thread of its own, which wakes periodically. */
    scan->foreign_sleepers_allowed = dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
    bool are_stuck = kernel_threads_all(is_known_or_stuck, scan);
    utarray_free(scan->known_ids);
    return are_stuck;
}

/* A thread that merely waits for the lock taken here is woken by its release, and so is not in the
 * same sleep at the next scan. */
static bool are_all_stuck(struct thread_scan *scan)
{
    pthread_mutex_lock(&job.threads_lock);
    struct thread *thread = job.threads;
    while (thread && is_stuck(thread, scan))
        thread = thread->next;
    bool are_stuck = !thread && (scan->skips_foreign_threads || are_foreign_threads_stuck(scan));
    pthread_mutex_unlock(&job.threads_lock);
    return are_stuck;
}

static bool are_still_stuck(const struct thread_scan *first, struct thread_scan next)
{
    return are_all_stuck(&next) && next.fingerprint == first->fingerprint;
}

bool threads_have_settled(void)
{
    struct thread_scan first = {.skips_foreign_threads = true};
    return are_all_stuck(&first) &&
           are_still_stuck(&first, (struct thread_scan){.skips_foreign_threads = true});
}

/* The runtime's thread may have made its last delivery, and still hold a lock that a PE wants. */
static bool is_nothing_due(void)
{
    return !observers_are_serializing() && !observers_have_pending_ops() &&
           !kernel_may_run_handler() && (!ignored_id || kernel_thread_is_asleep(ignored_id));
}

static void prove(void *is_proved)
{
    static const struct thread_scan later[] = {{.is_thorough = true}, {.is_thorough = true}, {0}};
    unsigned shortages = kernel_shortages();
    struct thread_scan first = {0};
    bool holds = are_all_stuck(&first);
    if (holds && first.deadline) {
        if (is_nothing_due())
            wait_clock_skip_to(first.deadline);
        holds = false;
    }
    holds &= !first.awaits_request;
    for (size_t index = 0; holds && index < COUNT_OF(later); index++)
        holds = is_nothing_due() && are_still_stuck(&first, later[index]);
    *(bool *)is_proved = holds && kernel_shortages() == shortages;
}

bool deadlock_is_proved(void)
{
    bool is_proved;
    run_errand(prove, &is_proved);
    return is_proved;
}
