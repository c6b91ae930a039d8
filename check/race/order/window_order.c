#include "check/race/order/window_order.h"

static bool has_synced; /* also the key of all those calls */

static const void *memory_of(int pe)
{
    return &job.pes[pe];
}

void window_order_open(void)
{
    has_synced = false;
}

void window_order_write(struct agent *agent, int target)
{
    agent_publish(agent, memory_of(target));
}

void window_order_read(struct agent *agent)
{
    agent_acquire(agent, &has_synced);
}

/* A flag may also be stored directly, into any PE's part of a shared window. */
void window_order_sync(struct agent *agent)
{
    has_synced = true;
    agent_release(agent, &has_synced, (struct call){0});
    agent_acquire(agent, &has_synced);
    agent_acquire(agent, memory_of(agent->pe));
}

bool window_order_has_synced(void)
{
    return has_synced;
}

static bool is_direct(const struct access_kind *kind)
{
    return kind->manner == MANNER_PROGRAM_ATOMIC ||
           (kind->manner == MANNER_PROGRAM && !kind->call.routine);
}

static bool is_remote_flag(const struct access_kind *kind)
{
    return kind->is_remote && kind->is_one_element;
}

static bool may_poll(const struct access_kind *read, const struct access_kind *write,
                     bool is_shared_window)
{
    if (read->writes)
        return false;
    if (is_direct(read) && is_direct(write))
        return is_shared_window;
    return (is_direct(read) && is_remote_flag(write)) || (is_remote_flag(read) && is_direct(write));
}

/* Whether word of it came by a message, a lock or another flag, rather than by its own value. */
static bool is_announced(const struct access_record *access, const struct clock *known)
{
    uint64_t heard = clock_time(known, access->agent->slot);
    for (uint64_t time = access->time; time <= heard && time < access->time + REMEMBERED_RELEASES;
         time++) {
        const struct release *release = agent_release_at(access->agent, time);
        if (release && (release->target < 0 || !access->carried))
            return true;
    }
    return false;
}

int window_order_poller(const struct access_record *earlier, const struct access_record *later,
                        const struct clock *known, bool is_shared_window)
{
    const struct access_record *read = earlier->kind.writes ? later : earlier;
    const struct access_record *write = earlier->kind.writes ? earlier : later;
    if (earlier->agent == later->agent || (earlier->kind.writes && is_announced(earlier, known)))
        return -1;
    if (may_poll(&read->kind, &write->kind, is_shared_window)) {
        if (write->kind.is_remote)
            agent_acquire(read->agent, memory_of(write->kind.target));
        else
            agent_learn(read->agent, &write->agent->clock);
        return read->agent->pe;
    }
    /* Any rank but the flag's owner would have polled an accumulate with fetches, which are seen.
     */
    bool may_have_arrived = is_remote_flag(&earlier->kind) && earlier->kind.writes &&
                            clock_knows(known, earlier->agent->slot, earlier->time) &&
                            (later->agent->pe == earlier->kind.target ||
                             !(kind_is_atomic(&earlier->kind) && kind_is_atomic(&later->kind)));
    return may_have_arrived ? later->agent->pe : -1;
}
