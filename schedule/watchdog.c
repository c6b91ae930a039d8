/* A PE is charged only with its own time: the CPU time that it uses, and the ticks at which it is
 * found asleep. A loaded machine or a pause in a debugger adds to neither, and so changes no run.
 */
#include "schedule/watchdog.h"

#include "core/supervision/deadlock.h"
#include "core/supervision/deadlock_os.h"
#include "core/system/os.h"
#include "schedule/replay.h"
#include "schedule/runners.h"
#include "schedule/spin_probe.h"

#include <signal.h>
#include <string.h>
#include <time.h>

enum {
    MILLISECOND = 1000000,
    TICK = 10 * MILLISECOND,
    SHORTEST_TICK = MILLISECOND / 10,
    MOST_TIME_RUNNING = 1000 * MILLISECOND,
    MOST_TIME_ASLEEP = 1500 * MILLISECOND,
    /* A job that is ending has only its last words to say. */
    HASTE_WHEN_ENDING = 4,
};

struct account {
    struct running_pe running; /* at the last tick */
    uint64_t cpu_time;
    uint64_t computing, asleep;
};

static const struct watched_scheduler *watched;
static pthread_t handle;
static _Atomic uint32_t is_stopped;

/* 0 if it cannot be told. */
static uint64_t cpu_time_of(const struct thread *thread)
{
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(thread->handle, &clock) || clock_gettime(clock, &time))
        return 0;
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

/* A pager that holds the output up is not the PE's doing, and would hold the others up too. A PE
 * that has not started when the job is ending probably never will. */
static bool is_idle(pid_t id)
{
    if (job_end_is_requested())
        return !id || kernel_thread_is_asleep(id);
    return id && kernel_thread_is_asleep(id) && !kernel_thread_state(id).is_printing;
}

static void charge(struct account *account, struct running_pe running)
{
    pid_t id = running.thread ? running.thread->kernel_id : 0;
    uint64_t cpu_time = id ? cpu_time_of(running.thread) : 0;
    if (running.steps == account->running.steps && running.pe == account->running.pe) {
        account->computing += account->cpu_time && cpu_time ? cpu_time - account->cpu_time : 0;
        if (is_idle(id))
            account->asleep += TICK;
        else if (id && account->computing >= TICK / 2)
            spin_probe_start(running.thread);
    } else {
        spin_probe_stop();
        if (!job_end_is_requested())
            account->computing = account->asleep = 0;
    }
    account->running = running;
    account->cpu_time = cpu_time;
}

/* What the PE did, or NULL while it is within bounds. */
static const char *offence(const struct account *account)
{
    uint64_t haste = job_end_is_requested() ? HASTE_WHEN_ENDING : 1;
    uint64_t patience = job_end_is_requested() ? 1 : watched->patience;
    if (spin_probe_finds_spin())
        return "spins outside the library";
    if (account->computing * haste >= MOST_TIME_RUNNING * patience)
        return "spins or computes for over a second outside the library";
    if (account->asleep * haste >= MOST_TIME_ASLEEP * patience)
        return "sleeps or blocks for over a second outside the library";
    return NULL;
}

/* Under both locks, and while PEs are serialized in a job that is not over, the running PE's thread
 * cannot be freed. Returns why they must be set free, or NULL. */
static const char *judge_running_pe(struct account *account)
{
    if (!runners_are_serialized() || job.is_over)
        return NULL;
    struct running_pe running = runners_running();
    if (running.thread && running.thread->state == THREAD_STOPPED) {
        watched->leave(running.pe); /* it crashed */
        return NULL;
    }
    charge(account, running);
    const char *reason = offence(account);
    return reason && (job_end_is_requested() || (runners_are_held_up() || watched->is_held_up()))
               ? reason
               : NULL;
}

static bool try_both_locks(void)
{
    if (!scheduler_try_lock())
        return false;
    if (pthread_mutex_trylock(&job.threads_lock) == 0)
        return true;
    scheduler_unlock();
    return false;
}

static void watch_running_pe(struct account *account)
{
    if (!try_both_locks()) {
        /* A thread that crashed may never let go. */
        if (job_end_is_requested() && (account->asleep += TICK) >= MOST_TIME_ASLEEP)
            runners_set_free();
        return;
    }
    const char *reason = judge_running_pe(account);
    pthread_mutex_unlock(&job.threads_lock);
    scheduler_unlock();
    if (reason) {
        replay_lose(account->running.pe, account->running.last_call, reason,
                    job_is_mpi_alone() ? "wait with MPI_Wait or poll with MPI_Test; in a long "
                                         "computation, call MPI_Iprobe now and then"
                                       : "wait with shmem_wait_until, poll with shmem_test, or "
                                         "rebuild a volatile poll with `oshcc --check`; in a "
                                         "long computation, call shmem_fence now and then");
        runners_set_free();
    }
}

/* Returns the next tick, which grows while there is nothing to do. */
static uint64_t deliver(uint64_t tick)
{
    if (!scheduler_try_lock())
        return SHORTEST_TICK;
    uint64_t pause = watched->tick();
    scheduler_unlock();
    if (pause)
        return pause;
    return 2 * tick < TICK ? 2 * tick : TICK;
}

static bool outlasts(uint64_t nanoseconds)
{
    os_sleep_on(&is_stopped, false, nanoseconds);
    return !is_stopped && !job.is_over;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "scheduler");
    deadlock_ignore_this_thread();
    struct account account = {0};
    while (runners_are_serialized() && outlasts(TICK))
        watch_running_pe(&account);
    spin_probe_stop();
    /* PEs that wait to be run in a job that is over must wake to be collected. */
    if (!job.program->owns_process)
        runners_set_free();
    for (uint64_t tick = SHORTEST_TICK; outlasts(tick);)
        tick = deliver(tick);
    return unused;
}

bool watchdog_start(const struct watched_scheduler *scheduler)
{
    static const int faults[] = {SIGSEGV, SIGBUS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t index = 0; index < COUNT_OF(faults); index++)
        sigdelset(&blocked, faults[index]);
    watched = scheduler;
    is_stopped = false;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&handle, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fprintf(stderr, "shmemu: the scheduler cannot start its thread (%s); see `ulimit -u`\n",
                strerror(error));
    return !error;
}

void watchdog_stop(void)
{
    is_stopped = true;
    os_wake_all(&is_stopped);
    if (!job.program->owns_process)
        pthread_join(handle, NULL);
}
