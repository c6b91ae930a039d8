#include "schedule/runners.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "core/waiting/deadline.h"

#include <stdlib.h>
#include <sys/param.h>

/* What a step counts for on the clock of deadlines, which stands still otherwise. */
enum { STEP_NANOSECONDS = 10000 };

/* A PE's main thread. While PEs are serialized it has no other. */
struct runner {
    _Atomic uint32_t wakings;
    bool has_left;
    const struct thread *thread;
    struct call last_call;
    const struct wait *wait; /* that keeps it from running, or NULL */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool holds_lock;
static struct runner *runners; /* by PE */
static struct runner *_Atomic running;
static _Atomic bool are_serialized;
static int living;
static uint64_t steps;
static bool was_oversubscribed;

bool runner_outlasts_the_end(void)
{
    enum { OPERATIONS_AFTER_THE_END = 256 };
    static THREAD_LOCAL unsigned operations;
    return job_end_is_requested() && runners_are_serialized() &&
           ++operations > OPERATIONS_AFTER_THE_END;
}

void scheduler_lock(void)
{
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

bool scheduler_try_lock(void)
{
    return holds_lock = pthread_mutex_trylock(&lock) == 0;
}

void scheduler_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

bool scheduler_lock_is_mine(void)
{
    return holds_lock;
}

void runners_open(void)
{
    runners = allocate((size_t)job.npes, sizeof *runners);
    running = runners;
    living = job.npes;
    steps = 0;
    /* With one thread running, a poll that yields its core gains nothing. */
    was_oversubscribed = atomic_exchange(&job.is_oversubscribed, false);
    wait_clock_stop();
    are_serialized = true;
}

void runners_close(void)
{
    free(runners);
}

bool runners_are_serialized(void)
{
    return are_serialized;
}

static void wake(struct runner *runner)
{
    runner->wakings++;
    os_wake_all(&runner->wakings);
}

void runners_set_free(void)
{
    if (!atomic_exchange(&are_serialized, false))
        return;
    wait_clock_resume();
    if (was_oversubscribed)
        job.is_oversubscribed = true;
    for (int pe = 0; pe < job.npes; pe++)
        wake(&runners[pe]);
}

static struct runner *own_runner(void)
{
    return &runners[this_pe->number];
}

bool runner_is_running(void)
{
    return are_serialized && running == own_runner();
}

bool runner_can_run(int pe)
{
    const struct runner *runner = &runners[pe];
    return !runner->has_left && (!runner->wait || runner->wait->is_over(runner->wait));
}

static void sleep_until_run(void)
{
    struct runner *self = own_runner(), *next = running;
    if (next == self)
        return;
    scheduler_unlock();
    wake(next);
    for (uint32_t seen = self->wakings; are_serialized && running != self; seen = self->wakings)
        os_sleep_on(&self->wakings, seen, OS_FOREVER);
    scheduler_lock();
}

void runner_join(void)
{
    own_runner()->thread = this_thread;
    sleep_until_run();
}

void runner_note_step(struct call call)
{
    steps++;
    if (are_serialized)
        wait_clock_advance(STEP_NANOSECONDS);
    own_runner()->last_call = call;
}

void runner_set_wait(const struct wait *wait)
{
    own_runner()->wait = wait;
    wait_publish(wait);
}

bool runner_leave(int pe)
{
    living -= !runners[pe].has_left;
    runners[pe].has_left = true;
    return living;
}

void runners_hand_over(int pe)
{
    steps++;
    running = &runners[pe];
    wake(&runners[pe]);
}

void runners_switch_to(int pe)
{
    running = &runners[pe];
    sleep_until_run();
}

static uint64_t earliest_deadline(void)
{
    uint64_t earliest = NO_DEADLINE;
    for (const struct runner *runner = runners; runner < runners + job.npes; runner++)
        if (!runner->has_left && runner->wait)
            earliest = MIN(earliest, wait_deadline(runner->wait));
    return earliest;
}

bool runners_skip_to_deadline(void)
{
    uint64_t deadline = earliest_deadline();
    if (deadline != NO_DEADLINE)
        wait_clock_skip_to(deadline);
    return deadline != NO_DEADLINE;
}

bool runners_are_held_up(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        if (&runners[pe] != running && runner_can_run(pe))
            return true;
    return earliest_deadline() != NO_DEADLINE;
}

struct running_pe runners_running(void)
{
    const struct runner *runner = running;
    return (struct running_pe){(int)(runner - runners), runner->thread, runner->last_call, steps};
}
