#include "check/chaos/turns.h"

#include "check/chaos/dice.h"
#include "check/chaos/network.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "core/waiting/deadline.h"

#include <stdlib.h>
#include <sys/param.h>

/* What a step counts for on the clock of deadlines, which stands still otherwise. */
enum { STEP_NANOSECONDS = 10000 };

/* A PE's main thread. While turns are taken it has no other. */
struct runner {
    _Atomic uint32_t wakings;
    const struct thread *thread;
    struct call last_call;
    const struct wait *wait; /* that keeps it from running, or NULL */
    uint64_t stands_back_until;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct runner *runners; /* by PE */
static struct runner **living; /* in no order */
static size_t living_count;
static struct runner *_Atomic holder;
static uint64_t steps;
static bool was_oversubscribed;

void turns_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool turns_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void turns_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void turns_open(void)
{
    living_count = (size_t)job.npes;
    runners = allocate(living_count, sizeof *runners);
    living = allocate(living_count, sizeof *living);
    for (size_t pe = 0; pe < living_count; pe++)
        living[pe] = &runners[pe];
    holder = living[dice_below(living_count)];
    steps = 0;
    /* With one thread running, a poll that yields its core gains nothing. */
    was_oversubscribed = atomic_exchange(&job.is_oversubscribed, false);
    wait_clock_stop();
    job.is_taking_turns = true;
}

void turns_close(void)
{
    free(runners);
    free(living);
}

static void wake(struct runner *runner)
{
    runner->wakings++;
    os_wake_all(&runner->wakings);
}

void turns_end(void)
{
    if (!atomic_exchange(&job.is_taking_turns, false))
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

/* Even while turns are taken, a signal handler may call the library out of turn. */
static bool has_turn(void)
{
    return job.is_taking_turns && holder == own_runner();
}

static bool is_blocked(const struct runner *runner)
{
    return runner->wait && !runner->wait->is_over(runner->wait);
}

/* Shuffles only as far as it has to look. One that stands back is the last resort. */
static struct runner *draw_runner(void)
{
    struct runner *last_resort = NULL;
    for (size_t index = 0; index < living_count; index++) {
        size_t drawn = index + dice_below(living_count - index);
        struct runner *runner = living[drawn];
        living[drawn] = living[index];
        living[index] = runner;
        if (runner->stands_back_until > steps)
            last_resort = runner;
        else if (!is_blocked(runner))
            return runner;
    }
    return last_resort;
}

static uint64_t earliest_deadline(void)
{
    uint64_t earliest = NO_DEADLINE;
    for (size_t index = 0; index < living_count; index++)
        if (living[index]->wait)
            earliest = MIN(earliest, wait_deadline(living[index]->wait));
    return earliest;
}

/* When nobody can run and nothing is on its way, the job is finished or in a deadlock. The PEs then
 * go to sleep in the ordinary way, where the supervisor can prove it. */
static void choose_holder(void)
{
    struct runner *next = draw_runner();
    while (!next && network_deliver_any())
        next = draw_runner();
    if (!next && earliest_deadline() != NO_DEADLINE) {
        wait_clock_skip_to(earliest_deadline());
        next = draw_runner();
    }
    if (next)
        holder = next;
    else
        turns_end();
}

static void await_turn(void)
{
    struct runner *self = own_runner(), *next = holder;
    if (next == self)
        return;
    turns_unlock();
    wake(next);
    for (uint32_t seen = self->wakings; job.is_taking_turns && holder != self; seen = self->wakings)
        os_sleep_on(&self->wakings, seen, OS_FOREVER);
    turns_lock();
}

void turns_join(void)
{
    own_runner()->thread = this_thread;
    await_turn();
}

void turns_step(struct call call)
{
    steps++;
    if (job.is_taking_turns)
        wait_clock_advance(STEP_NANOSECONDS);
    own_runner()->last_call = call;
}

bool turns_offer(void)
{
    if (!has_turn())
        return false;
    choose_holder();
    bool is_taken = holder != own_runner();
    await_turn();
    return is_taken;
}

void turns_stand_back(uint64_t step_count)
{
    own_runner()->stands_back_until = steps + step_count;
    turns_offer();
    own_runner()->stands_back_until = 0;
}

bool turns_wait(const struct wait *wait)
{
    if (!has_turn())
        return false;
    own_runner()->wait = wait;
    wait_publish(wait);
    turns_offer();
    wait_publish(NULL);
    own_runner()->wait = NULL;
    return job.is_taking_turns;
}

void turns_leave(int pe)
{
    if (!job.is_taking_turns)
        return;
    for (size_t index = 0; index < living_count; index++)
        if (living[index] == &runners[pe])
            living[index] = living[--living_count];
    if (holder == &runners[pe]) {
        steps++;
        choose_holder();
        wake(holder);
    }
}

bool turns_are_held_up(void)
{
    for (size_t index = 0; index < living_count; index++)
        if (living[index] != holder && !is_blocked(living[index]))
            return true;
    return job.in_flight || earliest_deadline() != NO_DEADLINE;
}

struct holder turns_holder(void)
{
    const struct runner *runner = holder;
    return (struct holder){(int)(runner - runners), runner->thread, runner->last_call, steps};
}
