#include "check/race/order/lock_order.h"

/* A lock has a key for each mode of release, and so has a set: one for the exclusive releases of
 * any of its locks, and one for the releases of all at once. Taking a whole set thus costs one
 * join, not one for each lock. */
static const void *key_of(const char *word, bool is_shared)
{
    return word + is_shared;
}

void lock_order_acquire(struct agent *agent, const struct op *lock)
{
    const char *word = lock->lock.word, *set = lock->lock.set;
    agent_acquire(agent, key_of(word ? word : set, false));
    if (lock->lock.is_shared || !set)
        return;
    agent_acquire(agent, key_of(word, true));
    agent_acquire(agent, key_of(set, true));
}

void lock_order_release(struct agent *agent, const struct op *unlock)
{
    const char *word = unlock->lock.word, *set = unlock->lock.set;
    agent_release(agent, key_of(word ? word : set, unlock->lock.is_shared), unlock->call);
    if (set && !unlock->lock.is_shared)
        agent_release(agent, key_of(set, false), unlock->call);
}
