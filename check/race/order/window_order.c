#include "check/race/order/window_order.h"

#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>

/* The peers that a queue's incomplete accesses read from. A scheduler may have them read as late as
 * their completion. */
struct unread_peers {
    uint64_t queue;
    struct unread_peer {
        int pe;
        UT_hash_handle hh;
    } * peers;
    UT_hash_handle hh;
};

static struct unread_peers *unread_by_queue;

static const void *memory_of(int pe)
{
    return &job.pes[pe];
}

static struct unread_peers *unread_of(const struct completion_queue *queue)
{
    struct unread_peers *unread;
    HASH_FIND(hh, unread_by_queue, &queue->id, sizeof queue->id, unread);
    return unread;
}

static void note_unread(const struct op *access)
{
    struct unread_peers *unread = unread_of(access->queue);
    if (!unread) {
        unread = allocate(1, sizeof *unread);
        unread->queue = access->queue->id;
        HASH_ADD(hh, unread_by_queue, queue, sizeof unread->queue, unread);
    }
    struct unread_peer *peer;
    HASH_FIND_INT(unread->peers, &access->peer, peer);
    if (!peer) {
        peer = allocate(1, sizeof *peer);
        peer->pe = access->peer;
        HASH_ADD_INT(unread->peers, pe, peer);
    }
}

static void forget(struct unread_peers *unread)
{
    struct unread_peer *peer = unread->peers;
    HASH_CLEAR(hh, unread->peers);
    for (struct unread_peer *next; peer; peer = next) {
        next = peer->hh.next;
        free(peer);
    }
    HASH_DEL(unread_by_queue, unread);
    free(unread);
}

void window_order_issue(struct agent *agent, const struct op *access)
{
    agent_release(agent, memory_of(access->peer), access->call);
    if (access->kind == OP_GET || (access->kind == OP_ATOMIC && access->amo.is_fetching))
        note_unread(access);
}

void window_order_return(struct agent *agent, const struct op *access)
{
    agent_acquire(agent, memory_of(access->peer));
}

void window_order_complete(struct agent *agent, const struct op *completion)
{
    const int *pes = completion->completion.pes;
    struct unread_peers *unread = unread_of(completion->queue);
    for (size_t index = 0; pes && index < completion->completion.count; index++)
        agent_acquire(agent, memory_of(pes[index]));
    if (pes)
        return;
    /* Another thread's completion may have covered this one's accesses, so it passes on what it
     * learns. The queue's first bytes serve as the key. */
    for (const struct unread_peer *peer = unread ? unread->peers : NULL; peer; peer = peer->hh.next)
        agent_acquire(agent, memory_of(peer->pe));
    agent_acquire(agent, completion->queue);
    if (unread) {
        agent_release(agent, completion->queue, completion->call);
        forget(unread);
    }
}

/* A flag may also be stored directly, into any PE's part of a shared window. */
void window_order_sync(struct agent *agent, const struct op *sync)
{
    static const char every_window;
    agent_release(agent, &every_window, sync->call);
    agent_acquire(agent, &every_window);
    agent_acquire(agent, memory_of(this_pe->number));
}

void window_order_close(void)
{
    while (unread_by_queue)
        forget(unread_by_queue);
}
