#include "check/race/checked_thread.h"

#include "check/race/lock.h"
#include "check/race/memory/coalescing.h"
#include "check/race/memory/history.h"
#include "check/race/memory/shadow.h"
#include "check/race/order/poll_order.h"
#include "check/race/report.h"
#include "core/job/ending.h"
#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

THREAD_LOCAL struct checked_thread *this_checked_thread;
THREAD_LOCAL struct inline_caches *shmemu_check_grooves;

static struct checked_thread *checked_threads;
static THREAD_LOCAL int programs_errno;

/* Other threads go on taking shortcuts meanwhile, so whatever one of those may yet store is kept.
 * They can match only those of the version that they last saw under the lock. */
static void keep_shortcut(const struct checked_thread *thread, uint64_t origin, uint32_t after)
{
    if (origin >> 32 == (uint32_t)thread->version) {
        history_keep((uint32_t)origin);
        history_keep(after);
    }
}

static void keep_what_is_remembered(const struct checked_thread *thread)
{
    for (size_t index = 0; index < COUNT_OF(thread->shortcuts); index++) {
        const struct shortcut *shortcut = &thread->shortcuts[index];
        keep_shortcut(thread, shortcut->origin, shortcut->after);
    }
    for (size_t index = 0; index < COUNT_OF(thread->recent); index++)
        if (thread->recent[index].version == thread->version)
            access_keep(thread->recent[index].access);
    for (size_t index = 0; index < INLINE_CACHES; index++) {
        const struct inline_cache *cache = &thread->caches.all[index];
        keep_shortcut(thread, (uint64_t)cache->version << 32 | cache->before, cache->after);
    }
    for (size_t index = 0; index < thread->lent_count; index++)
        access_keep(thread->lent[index].access);
    if (thread->in_use)
        access_keep(thread->in_use);
}

static void collect(void)
{
    size_t bytes = 0;
    const struct checked_thread *thread;
    DL_FOREACH(checked_threads, thread) {
        keep_what_is_remembered(thread);
        bytes += sizeof *thread;
    }
    histories_sweep(bytes + shadow_scan(history_keep));
}

struct agent *detector_lock(void)
{
    this_checked_thread->holds_lock = true;
    programs_errno = errno;
    lock_take();
    return this_checked_thread->agent;
}

void detector_unlock(void)
{
    struct checked_thread *thread = this_checked_thread;
    poll_order_settle();
    thread->version = agent_version_of(thread);
    thread->caches.version = (uint32_t)thread->version;
    if (histories_need_collecting())
        collect();
    struct race *races = races_take_new();
    bool is_exhausted = histories_are_exhausted();
    lock_leave();
    if (is_exhausted)
        job_refuse("--check can keep %d different histories of words, and this job needs more; "
                   "check it on a smaller problem",
                   NUMBER_MASK / 2);
    if (races)
        races_report(races);
    errno = programs_errno;
    thread->holds_lock = false;
}

const struct call_stack *checked_thread_stack(struct call call)
{
    struct checked_thread *thread = this_checked_thread;
    int saved_errno = errno;
    thread->holds_lock = true;
    const struct call_stack *stack = call_stack_of(&thread->stacks, call);
    thread->holds_lock = false;
    errno = saved_errno;
    return stack;
}

void checked_thread_switch_to(struct agent *agent)
{
    int pe = this_checked_thread->pe;
    if (agents_are_merged(pe))
        agent = main_agent(pe);
    this_checked_thread->agent = agent;
    agent_renew(agent);
    if (agent != main_agent(pe))
        check_private_memory(pe);
}

void check_private_memory(int pe)
{
    if (this_checked_thread->checks_private_memory || agents_are_merged(pe))
        return;
    struct checked_thread *thread;
    DL_FOREACH(checked_threads, thread)
        if (thread->pe == pe)
            thread->checks_private_memory = true;
}

void checked_threads_merge(int pe)
{
    if (agents_are_merged(pe))
        return;
    agents_merge(pe);
    agent_renew(main_agent(pe));
    struct checked_thread *thread;
    DL_FOREACH(checked_threads, thread) {
        if (thread->pe == pe) {
            thread->agent = main_agent(pe);
            thread->checks_private_memory = false;
        }
    }
}

void checked_thread_start(const struct thread *started)
{
    struct checked_thread *thread = this_checked_thread = allocate(1, sizeof *thread);
    thread->pe = started->pe->number;
    shmemu_check_grooves = &thread->caches;
    detector_lock();
    DL_APPEND(checked_threads, thread);
    histories_allow_for(sizeof *thread);
    checked_thread_switch_to(started->is_main ? main_agent(thread->pe)
                                              : agent_begin(thread->pe, started));
    forget_key(started);
    shadow_clear((uintptr_t)started->stack, started->stack_size);
    detector_unlock();
}

static void stop_checking(void)
{
    this_checked_thread = NULL;
    shmemu_check_grooves = NULL;
}

void checked_thread_stop(void)
{
    struct checked_thread *thread = this_checked_thread;
    stop_checking();
    lock_take();
    agent_end(thread->agent);
    DL_DELETE(checked_threads, thread);
    lock_leave();
    known_stacks_forget(&thread->stacks);
    free(thread);
}

/* The child of a fork is no PE, and may have been born with the lock taken. */
static void leave_forks_alone(void)
{
    pthread_atfork(NULL, NULL, stop_checking);
}

void checked_threads_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, leave_forks_alone);
}

void checked_threads_close(void)
{
    struct checked_thread *thread, *next;
    DL_FOREACH_SAFE(checked_threads, thread, next) {
        known_stacks_forget(&thread->stacks);
        free(thread);
    }
    call_stacks_close();
    checked_threads = NULL;
}
