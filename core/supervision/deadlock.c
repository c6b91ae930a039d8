#include "core/supervision/deadlock.h"

#include "core/supervision/deadlock_os.h"
#include "core/wait.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#include <utarray.h>
#include <utlist.h>

enum { MOST_IGNORED_THREADS = 8, TRIES_TO_SEE_ASLEEP = 50, MICROSECONDS_BETWEEN_TRIES = 200 };

/* One look at all the threads. */
struct survey {
    uint64_t fingerprint; /* of which sleep each thread is in */
    bool is_thorough;
    UT_array *known_ids;
    int napping_strangers_allowed;
};

static _Atomic pid_t ignored_ids[MOST_IGNORED_THREADS];

void deadlock_ignore_this_thread(void)
{
    static _Atomic unsigned next;
    ignored_ids[next++ % MOST_IGNORED_THREADS] = gettid();
}

static void note(struct survey *survey, uint64_t value)
{
    survey->fingerprint = (survey->fingerprint ^ value) * 0x100000001b3;
}

/* pthread_join and std::future do not mark their futexes private, so the page has to tell. */
static bool is_stuck_in_kernel(pid_t id, struct survey *survey)
{
    uint64_t switches;
    struct kernel_thread seen = kernel_thread_state(id);
    if (seen.state != KERNEL_ON_FUTEX || seen.is_timed ||
        !(seen.is_private || kernel_memory_is_private(seen.word)) ||
        !kernel_thread_switches(id, &switches))
        return false;
    note(survey, (uint64_t)id);
    note(survey, switches);
    return true;
}

/* Not running a signal handler, nor on its way out having seen a value that has changed since. A
 * sleeper wakes now and then to look at its condition, hence the tries. */
static bool is_asleep_on(const struct bell *bell, pid_t id)
{
    for (int tries = 0; tries < TRIES_TO_SEE_ASLEEP; tries++) {
        struct kernel_thread seen = kernel_thread_state(id);
        if (seen.state == KERNEL_UNKNOWN || seen.word == (uintptr_t)&bell->rings)
            return true;
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return false;
}

static bool is_stuck(struct thread *thread, struct survey *survey)
{
    pid_t id = thread->kernel_id;
    note(survey, thread->id);
    if (!id || thread->state == THREAD_STOPPED)
        return id != 0;

    pthread_mutex_lock(&thread->sleep_lock);
    const struct wait *wait = thread->sleeping_in;
    bool sleeps_on =
        wait && (!survey->is_thorough || is_asleep_on(wait->bell, id)) && !wait->is_over(wait);
    note(survey, thread->sleeps);
    pthread_mutex_unlock(&thread->sleep_lock);
    return wait ? sleeps_on : is_stuck_in_kernel(id, survey);
}

bool thread_is_stuck(struct thread *thread)
{
    return is_stuck(thread, &(struct survey){0});
}

static int compare_ids(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

/* The C library starts threads past pthread_create, for timers and for asynchronous input. */
static bool is_known_or_stuck(pid_t id, void *argument)
{
    struct survey *survey = argument;
    if (utarray_find(survey->known_ids, &id, compare_ids) || is_stuck_in_kernel(id, survey))
        return true;
    return survey->napping_strangers_allowed-- > 0 && kernel_thread_is_asleep(id);
}

static bool are_strangers_stuck(struct survey *survey)
{
    static const UT_icd id_type = {.sz = sizeof(pid_t)};
    const struct thread *thread;
    utarray_new(survey->known_ids, &id_type);
    DL_FOREACH(job.threads, thread)
        utarray_push_back(survey->known_ids, &(pid_t){thread->kernel_id});
    for (size_t index = 0; index < MOST_IGNORED_THREADS; index++)
        utarray_push_back(survey->known_ids, &(pid_t){ignored_ids[index]});
    utarray_sort(survey->known_ids, compare_ids);

    /* ThreadSanitizer keeps a thread of its own, which naps. */
    survey->napping_strangers_allowed = dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
    bool are_stuck = kernel_threads_all(is_known_or_stuck, survey);
    utarray_free(survey->known_ids);
    return are_stuck;
}

/* A thread that merely waits for the lock taken here is woken by its release, and so is not in the
 * same sleep at the next survey. */
static bool are_all_stuck(struct survey *survey)
{
    pthread_mutex_lock(&job.threads_lock);
    struct thread *thread = job.threads;
    while (thread && is_stuck(thread, survey))
        thread = thread->next;
    bool are_stuck = !thread && are_strangers_stuck(survey);
    pthread_mutex_unlock(&job.threads_lock);
    return are_stuck;
}

/* A thread that has just stopped may still hold a lock, an observer's for one, that others wait
 * for. Once it is asleep or gone it has woken them, which the next survey sees. */
static bool stopped_threads_are_at_rest(void)
{
    pthread_mutex_lock(&job.threads_lock);
    const struct thread *thread = job.threads;
    while (thread &&
           (thread->state != THREAD_STOPPED || kernel_thread_is_asleep(thread->kernel_id)))
        thread = thread->next;
    pthread_mutex_unlock(&job.threads_lock);
    return !thread;
}

bool deadlock_is_proved(void)
{
    struct survey first = {0}, second = {.is_thorough = true};
    if (!are_all_stuck(&first) || job.is_taking_turns || job.in_flight || kernel_may_run_handler())
        return false;
    return stopped_threads_are_at_rest() && are_all_stuck(&second) &&
           second.fingerprint == first.fingerprint;
}
