/* The detector's state for one thread: its agent, and the outcomes that it remembers so as to do
 * without the detector's one lock (memory/touch.h). The lock is here too, since whoever lets go of
 * it collects the garbage and reports the new races. */
#pragma once

#include "check/race/access.h"
#include "check/race/hooks/inline_cache.h"

enum { SHORTCUT_BITS = 12, RECENT_BITS = 10, MOST_LENT_VARIABLES = 16 };

/* What an access made of a history. */
struct shortcut {
    uint64_t key;
    uint64_t origin; /* the version's low half, and the history before */
    uint32_t after;
    bool is_contested; /* as in an inline cache */
};

struct checked_thread {
    struct agent *_Atomic agent;
    uint64_t version; /* the agent's, when this thread last held the lock */
    /* With several agents in its PE, a buffer's race may begin before the call that names it. */
    _Atomic bool checks_private_memory;
    bool holds_lock;      /* or is for another reason not to be followed */
    bool is_combining;    /* in the program's reduction operator, which is such a reason */
    bool expects_threads; /* those that it creates now synchronize in ways that are seen */
    void *openmp;         /* the hooks' own */
    int pe;
    struct access_record *in_use;
    struct known_stacks stacks;
    /* Its local variables that are the buffers of accesses which may still be pending. */
    struct lent_variable {
        struct access_record *access;
        const struct return_slot *frame;
        const char *address;
    } lent[MOST_LENT_VARIABLES];
    size_t lent_count;
    struct checked_thread *prev, *next;
    struct recent {
        uint64_t version;
        struct access_record *access;
    } recent[1 << RECENT_BITS];
    const void *volatile_loads[251]; /* some that it has enrolled (polls.h) */
    struct suspect {
        const void *return_address;
        size_t size;
        const char *copy; /* where the latest store of its size went */
        int accesses_left;
    } suspect; /* see unwritten_loads.h */
    struct inline_caches caches;
    struct shortcut shortcuts[1 << SHORTCUT_BITS];
};

/* NULL unless the thread is being checked. */
extern THREAD_LOCAL struct checked_thread *this_checked_thread;

void checked_threads_open(void);
void checked_threads_close(void);

/* Takes the detector's lock, and returns the thread's agent. Unlocking reports the new races. */
struct agent *detector_lock(void);
void detector_unlock(void);

/* Of a call that is under way, or NULL. The thread must not hold the lock. */
const struct call_stack *checked_thread_stack(struct call call);

/* Both take the lock themselves. A thread that is not a main one knows what its key holds. */
void checked_thread_start(const struct thread *started);
void checked_thread_stop(void);

/* These need the lock. */
void checked_thread_switch_to(struct agent *agent);
void check_private_memory(int pe);
void checked_threads_merge(int pe);

static ALWAYS_INLINE uint64_t agent_version_of(struct checked_thread *thread)
{
    const struct agent *agent = atomic_load_explicit(&thread->agent, memory_order_acquire);
    return atomic_load_explicit(&agent->version, memory_order_relaxed);
}
