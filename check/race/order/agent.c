#include "check/race/order/agent.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

/* Past so many, a PE's new agent continues one that has ended, and so is ordered after it. */
enum { MOST_AGENTS = 32 };
enum { EXACT_REPEATS = 32 };

struct pe_agents {
    struct agent *main, *others; /* the others in the order in which they last began */
    int count;
    bool is_merged;
};

struct sync_key {
    const void *address;
    struct clock clock;
    UT_hash_handle hh;
};

static struct pe_agents *families;
static struct sync_key *keys;
static size_t slot_count;
static uint64_t last_version;

static struct agent *new_agent(int pe, size_t slot)
{
    struct agent *agent = allocate_aligned(1, sizeof *agent);
    agent->pe = pe;
    agent->slot = slot;
    agent->journal = (struct journal){.clock = &agent->clock, .source = slot};
    clock_raise(&agent->clock, slot, 1);
    agent_renew(agent);
    return agent;
}

static void free_agent(struct agent *agent)
{
    clock_clear(&agent->clock);
    journal_clear(&agent->journal);
    free(agent);
}

void agents_open(void)
{
    families = allocate((size_t)job.npes, sizeof *families);
    for (int pe = 0; pe < job.npes; pe++)
        families[pe].main = new_agent(pe, (size_t)pe);
    slot_count = delivery_slot(job.npes);
}

void agents_close(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        struct agent *agent, *next;
        DL_FOREACH_SAFE(families[pe].others, agent, next)
            free_agent(agent);
        free_agent(families[pe].main);
    }
    free(families);
    while (keys)
        forget_key(keys->address);
}

struct agent *main_agent(int pe)
{
    return families[pe].main;
}

static struct sync_key *find_key(const void *address)
{
    struct sync_key *key;
    HASH_FIND_PTR(keys, &address, key);
    return key;
}

/* Continuing an agent whose end is known orders nothing that was not ordered already. */
static struct agent *agent_to_continue(const struct pe_agents *family, const struct clock *known)
{
    struct agent *agent, *oldest = NULL;
    DL_FOREACH(family->others, agent) {
        if (!agent->has_ended)
            continue;
        if (clock_time(known, agent->slot) + 1 >= agent_time(agent))
            return agent;
        oldest = oldest ? oldest : agent;
    }
    return family->count >= MOST_AGENTS ? oldest : NULL;
}

struct agent *agent_begin(int pe, const void *key)
{
    struct pe_agents *family = &families[pe];
    if (family->is_merged)
        return family->main;
    const struct sync_key *found = find_key(key);
    struct agent *agent = agent_to_continue(family, found ? &found->clock : &(struct clock){0});
    if (agent) {
        DL_DELETE(family->others, agent);
    } else {
        agent = new_agent(pe, slot_count++);
        family->count++;
    }
    DL_APPEND(family->others, agent);
    agent->has_ended = false;
    agent_renew(agent);
    agent_acquire(agent, key);
    return agent;
}

void agent_end(struct agent *agent)
{
    agent->has_ended = true;
}

void agents_merge(int pe)
{
    families[pe].is_merged = true;
    agent_learn_all_of(families[pe].main, pe);
}

bool agents_are_merged(int pe)
{
    return families[pe].is_merged;
}

void agent_renew(struct agent *agent)
{
    atomic_store_explicit(&agent->version, ++last_version, memory_order_relaxed);
}

void agent_learn(struct agent *agent, const struct clock *clock)
{
    if (journal_join(&agent->journal, clock))
        agent_renew(agent);
}

void agent_take_in(struct agent *agent, const struct snapshot *snapshot)
{
    if (journal_take_in(&agent->journal, snapshot))
        agent_renew(agent);
}

void agent_learn_time(struct agent *agent, size_t slot, uint64_t time)
{
    if (slot == ordering_slot(agent->pe) ? clock_raise(&agent->clock, slot, time)
                                         : journal_raise(&agent->journal, slot, time))
        agent_renew(agent);
}

void agent_learn_all_of(struct agent *agent, int pe)
{
    const struct agent *other;
    agent_learn(agent, &families[pe].main->clock);
    DL_FOREACH(families[pe].others, other)
        agent_learn(agent, &other->clock);
}

static void tick(struct agent *agent, struct release release)
{
    release.time = agent->clock.times[agent->slot]++;
    agent->releases[release.time % REMEMBERED_RELEASES] = release;
    agent_renew(agent);
}

void agent_tick(struct agent *agent, struct call call)
{
    tick(agent, (struct release){.call = call, .target = -1});
    agent_end_runs(agent);
}

void agent_tick_unless_repeated(struct agent *agent, struct release release)
{
    uint8_t *repeats =
        &agent->repeats[(uintptr_t)release.call.return_address / 4 % REPEAT_COUNTERS];
    if (*repeats < EXACT_REPEATS) {
        ++*repeats;
        tick(agent, release);
    } else {
        agent->is_in_long_run = true;
    }
}

void agent_end_runs(struct agent *agent)
{
    memset(agent->repeats, 0, sizeof agent->repeats);
    if (agent->is_in_long_run)
        agent_renew(agent);
    agent->is_in_long_run = false;
    agent->misses = 0;
}

const struct release *agent_release_at(const struct agent *agent, uint64_t time)
{
    const struct release *release = &agent->releases[time % REMEMBERED_RELEASES];
    return release->time == time && release->call.routine ? release : NULL;
}

void agent_publish(const struct agent *agent, const void *key)
{
    struct sync_key *found = find_key(key);
    if (!found) {
        found = allocate(1, sizeof *found);
        found->address = key;
        HASH_ADD_PTR(keys, address, found);
    }
    clock_join(&found->clock, &agent->clock);
}

void agent_release(struct agent *agent, const void *key, struct call call)
{
    agent_publish(agent, key);
    agent_tick(agent, call);
}

void agent_acquire(struct agent *agent, const void *key)
{
    const struct sync_key *found = find_key(key);
    if (found)
        agent_learn(agent, &found->clock);
}

void forget_key(const void *key)
{
    struct sync_key *found = find_key(key);
    if (found) {
        HASH_DEL(keys, found);
        clock_clear(&found->clock);
        free(found);
    }
}
