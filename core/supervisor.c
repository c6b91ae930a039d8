#include "core/supervisor.h"

#include "core/ending.h"
#include "core/os.h"
#include "core/wait.h"

#include <utlist.h>

enum { SETTLE_STEP_NANOSECONDS = 200000, SETTLE_LIMIT_NANOSECONDS = 200000000 };

static _Atomic uint32_t news;

void supervisor_wake(void)
{
    news++;
    os_wake_all(&news);
}

static bool is_at_rest(struct thread *thread)
{
    pthread_mutex_lock(&thread->sleep_lock);
    const struct wait *wait = thread->sleeping_in;
    bool rests = wait ? !wait->is_over(wait) : thread->state == THREAD_STOPPED;
    pthread_mutex_unlock(&thread->sleep_lock);
    return rests;
}

static bool all_at_rest(void)
{
    bool all = true;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    DL_FOREACH(job.threads, thread)
        all = all && is_at_rest(thread);
    pthread_mutex_unlock(&job.threads_lock);
    return all;
}

/* When all PEs fail and one of them prints why, the others must not cut it off. */
static void settle(void)
{
    uint64_t limit = os_nanoseconds() + SETTLE_LIMIT_NANOSECONDS;
    while (!all_at_rest() && os_nanoseconds() < limit)
        os_sleep_on(&news, news, SETTLE_STEP_NANOSECONDS);
}

void supervise(void)
{
    for (uint32_t seen = news; !job_end_is_requested() && !job_all_pes_exited(); seen = news)
        os_sleep_on(&news, seen, OS_FOREVER);
    if (!job_all_pes_exited())
        settle();
}
