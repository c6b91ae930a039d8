/* Execution agents, the logical threads of happens-before: whatever runs in program order. A thread
 * is one, and so is an OpenMP section or task.
 *
 * A release hands an agent's clock to whoever acquires it later, and moves the agent's time on, so
 * that what it does next is not covered. Where the synchronization between a PE's threads cannot be
 * seen, they are merged into one agent: whichever came first is then taken to be ordered first.
 *
 * Each PE also has two slots that no agent owns. One counts its fences and quiets, the other the
 * deliveries seen in its memory (pending.h). All functions need the detector's lock. */
#pragma once

#include "check/race/order/snapshot.h"
#include "core/call.h"
#include "core/job/job.h"

/* A call through which others may have learned of an agent's past. */
struct release {
    uint64_t time;
    struct call call;
    int target; /* of an atomic or a flag; otherwise -1 */
    uint64_t context;
};

enum { REMEMBERED_RELEASES = 32, REPEAT_COUNTERS = 64 };

struct agent {
    /* Changes whenever an access of its would be judged or recorded differently. No two agents
     * have the same. It alone may be read without the lock. */
    _Atomic uint64_t version;
    int pe;
    size_t slot;
    bool has_ended;
    bool is_overheard; /* another has learned of more than it released; see poll_order.c */
    struct clock clock;
    /* It leaves out the agent's own time and that of its PE's ordering slot, which change too often
     * to make a snapshot for each. */
    struct journal journal;
    bool is_in_long_run;
    uint64_t misses; /* of shortcuts, in that run; see memory/coalescing.h */
    uint8_t repeats[REPEAT_COUNTERS];
    struct release releases[REMEMBERED_RELEASES];
    struct agent *prev, *next; /* among its PE's */
};

static inline size_t ordering_slot(int pe)
{
    return (size_t)job.npes + (size_t)pe;
}

static inline size_t delivery_slot(int pe)
{
    return 2 * (size_t)job.npes + (size_t)pe;
}

static inline uint64_t agent_time(const struct agent *agent)
{
    return agent->clock.times[agent->slot];
}

void agents_open(void);
void agents_close(void);

struct agent *main_agent(int pe);

/* A new agent of the PE that knows what was released to the key. Its record lasts for the job. */
struct agent *agent_begin(int pe, const void *key);
void agent_end(struct agent *agent);

/* From now on the PE's main agent stands for all of them. */
void agents_merge(int pe);
bool agents_are_merged(int pe);

/* Gives it a new version. */
void agent_renew(struct agent *agent);

void agent_learn(struct agent *agent, const struct clock *clock);
void agent_take_in(struct agent *agent, const struct snapshot *snapshot);
void agent_learn_time(struct agent *agent, size_t slot, uint64_t time);
/* All that the PE has done so far, for when it may have synchronized in a way that is not seen. */
void agent_learn_all_of(struct agent *agent, int pe);

/* Ends the present time, which the call has released. */
void agent_tick(struct agent *agent, struct call call);

/* The same for an atomic or a flag, unless it is one of a long run from one line: those share a
 * time, so that they can share their records. That can hide a race, but not invent one. */
void agent_tick_unless_repeated(struct agent *agent, struct release release);
void agent_end_runs(struct agent *agent);

/* The call that released this time of the agent, or NULL if that is forgotten. */
const struct release *agent_release_at(const struct agent *agent, uint64_t time);

/* Locks and their like. Any address serves as a key, and keeps all that is released to it. */
void agent_release(struct agent *agent, const void *key, struct call call);
/* A release that does not end the present time, and so can hide a race. */
void agent_publish(const struct agent *agent, const void *key);
void agent_acquire(struct agent *agent, const void *key);
void forget_key(const void *key);
