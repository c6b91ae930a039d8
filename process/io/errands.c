#include "process/io/errands.h"

#include "core/supervision/deadlock.h"
#include "core/supervision/signals.h"
#include "core/system/os.h"
#include "process/cpu.h"
#include "process/state.h"

#include <stdio.h>
#include <string.h>

enum { NAP_NANOSECONDS = 1000000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* one PE asks at a time */
static uint64_t (*release_overdue)(void);
static void (*task)(void *);
static void *task_argument;
static _Atomic uint32_t has_task, news;
static _Atomic bool watches_lines;
static void *volatile thread_vector; /* without a pointer to its start, valgrind calls it a leak */

static void wake(void)
{
    news++;
    os_wake_all(&news);
}

void errands_note_waiting_line(void)
{
    if (!watches_lines && !atomic_exchange(&watches_lines, true))
        wake();
}

/* The flag falls before the last look, so that a line is either seen or brings news. */
static uint64_t release_lines(void)
{
    uint64_t pause = watches_lines ? release_overdue() : OS_FOREVER;
    if (pause != OS_FOREVER || !atomic_exchange(&watches_lines, false))
        return pause;
    pause = release_overdue();
    if (pause != OS_FOREVER)
        watches_lines = true;
    return pause;
}

static void *serve(void *unused)
{
    deadlock_note_errand_thread();
    thread_vector = cpu_thread_vector();
    for (;;) {
        uint32_t seen = news;
        if (has_task) {
            task(task_argument);
            has_task = false;
            os_wake_all(&has_task);
        }
        os_sleep_on(&news, seen, release_lines());
    }
    return unused;
}

bool errands_start(uint64_t (*release)(void))
{
    release_overdue = release;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, job.program->stack_size);
    int error = pthread_create(&(pthread_t){0}, &attributes, serve, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        fprintf(stderr,
                "shmemu: cannot start threads (%s); the limits are `ulimit -u`, `ulimit -v` and "
                "the cgroup's pids.max\n",
                strerror(error));
    return !error;
}

void errands_run(void (*errand)(void *), void *argument)
{
    if (!this_thread || is_in_child()) {
        errand(argument);
        return;
    }
    sigset_t mask;
    block_all_signals(&mask);
    pthread_mutex_lock(&lock);
    task = errand;
    task_argument = argument;
    has_task = true;
    wake();
    while (has_task) /* with a time limit, so that the supervisor does not take it for stuck */
        os_sleep_on(&has_task, true, NAP_NANOSECONDS);
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
