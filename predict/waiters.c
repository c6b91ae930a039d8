#include "predict/waiters.h"

#include "core/memory.h"
#include "core/waiting/deadline.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

_Atomic uint32_t stray_rings;

/* Each PE's bell has a list, and all other bells share as many again. */
static struct player **lists;
static uint32_t stray_rings_seen;

static struct {
    struct bell **bells;
    size_t count, capacity;
} rung;

static THREAD_LOCAL bool is_listening;

static void hear(struct bell *bell)
{
    if (!is_listening) {
        stray_rings++;
        os_wake_all(&stray_rings);
        return;
    }
    if (rung.count == rung.capacity)
        rung.bells = reallocate(rung.bells, rung.capacity += rung.capacity + 8, sizeof *rung.bells);
    rung.bells[rung.count++] = bell;
}

void waiters_open(void)
{
    lists = allocate(2 * (size_t)job.npes, sizeof *lists);
    stray_rings_seen = stray_rings;
    bell_listener = hear;
    wait_clock_stop();
}

void waiters_close(void)
{
    wait_clock_resume();
    bell_listener = NULL;
    free(lists);
    free(rung.bells);
    rung.bells = NULL;
    rung.count = rung.capacity = 0;
}

void waiters_listen(bool has_turn)
{
    is_listening = has_turn;
}

static struct player **list_of(const struct bell *bell)
{
    size_t npes = (size_t)job.npes;
    size_t pe = ((uintptr_t)bell - (uintptr_t)job.pes) / sizeof *job.pes;
    return &lists[pe < npes ? pe : npes + (uintptr_t)bell / sizeof *bell % npes];
}

void waiters_add(struct player *player, const struct wait *wait)
{
    player->wait = wait;
    DL_APPEND2(*list_of(wait->bell), player, prev_waiter, next_waiter);
    wait->bell->has_sleepers = true;
}

void waiters_remove(struct player *player)
{
    DL_DELETE2(*list_of(player->wait->bell), player, prev_waiter, next_waiter);
    player->wait = NULL;
}

/* With no bell, all of the list. */
static void wake_in(struct player **list, const struct bell *bell, double time, double began)
{
    struct player *player, *next;
    DL_FOREACH_SAFE2(*list, player, next, next_waiter)
    {
        const struct wait *wait = player->wait;
        if (job.is_over || (bell && wait->bell != bell))
            continue;
        if (!wait->is_over(wait)) {
            wait->bell->has_sleepers = true;
            continue;
        }
        waiters_remove(player);
        player->woken_at = MAX(player->time, time);
        player->cause_began = began;
        events_post(&player->turn, player->woken_at);
    }
}

void waiters_wake_on(struct bell *bell, double time, double began)
{
    wake_in(list_of(bell), bell, time, began);
}

void waiters_wake_any(double time)
{
    stray_rings_seen = stray_rings;
    for (int index = 0; index < 2 * job.npes; index++)
        wake_in(&lists[index], NULL, time, time);
}

void waiters_wake(double time, double began)
{
    for (size_t index = 0; index < rung.count; index++)
        waiters_wake_on(rung.bells[index], time, began);
    rung.count = 0;
    if (stray_rings != stray_rings_seen)
        waiters_wake_any(time);
}

bool waiters_have_hope(void)
{
    for (int index = 0; index < 2 * job.npes && !job.is_over; index++)
        for (const struct player *player = lists[index]; player; player = player->next_waiter)
            if (player->wait->is_over(player->wait) || wait_deadline(player->wait) != NO_DEADLINE)
                return true;
    return false;
}

bool waiters_skip_to_deadline(void)
{
    uint64_t earliest = NO_DEADLINE;
    for (int index = 0; index < 2 * job.npes && !job.is_over; index++)
        for (const struct player *player = lists[index]; player; player = player->next_waiter)
            earliest = MIN(earliest, wait_deadline(player->wait));
    if (earliest != NO_DEADLINE)
        wait_clock_skip_to(earliest);
    return earliest != NO_DEADLINE;
}
