#include "process/kernel/limits.h"

#include "core/memory.h"
#include "process/libc/replacement.h"
#include "process/resources.h"
#include "process/signals/timers.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

_Atomic unsigned limits_lowered;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rlimit first[RLIM_NLIMITS];
static _Atomic bool has_first;
static pid_t forked; /* this process, if fork has made it */

/* The job's reserved heaps and stacks would count against these, even in a child. */
static bool is_of_memory(__rlimit_resource_t resource)
{
    return resource == RLIMIT_AS || resource == RLIMIT_DATA;
}

/* Whether the kernel would count more than the PE's own against it. */
static bool is_summed(__rlimit_resource_t resource)
{
    return is_of_memory(resource) || resource == RLIMIT_CPU ||
           (job.npes > 1 && (resource == RLIMIT_NPROC || resource == RLIMIT_MEMLOCK ||
                             resource == RLIMIT_SIGPENDING || resource == RLIMIT_STACK));
}

static struct rlimit limit_of(const struct process_pe *state, __rlimit_resource_t resource)
{
    return state->limits ? state->limits[resource] : first[resource];
}

static rlim_t widest(__rlimit_resource_t resource)
{
    rlim_t soft = is_summed(resource) ? first[resource].rlim_cur : 0;
    for (int pe = 0; pe < job.npes; pe++)
        soft = MAX(soft, limit_of(job.pes[pe].process, resource).rlim_cur);
    return soft;
}

rlim_t limits_look_up(__rlimit_resource_t resource)
{
    /* The kernel sees to a child's. */
    return has_own_state() && (is_of_memory(resource) || !is_in_child())
               ? limit_of(own_state(), resource).rlim_cur
               : RLIM_INFINITY;
}

/* The user has at least this PE's threads. */
bool limits_allow_task(void)
{
    return limit_to_enforce(RLIMIT_NPROC) > (rlim_t)own_state()->thread_count || geteuid() == 0;
}

static struct rlimit *own_limits(void)
{
    for (__rlimit_resource_t resource = 0; !has_first && resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &first[resource]);
    has_first = true;
    if (!own_state()->limits)
        own_state()->limits = memcpy(allocate(1, sizeof first), first, sizeof first);
    return own_state()->limits;
}

static void enforce(__rlimit_resource_t resource)
{
    struct rlimit own = own_limits()[resource];
    if (own.rlim_cur < first[resource].rlim_cur)
        limits_lowered |= 1U << resource;
    if (resource == RLIMIT_CPU && limits_lowered & 1U << resource)
        timers_limit_cpu_time(own);
}

void limits_inherit(const struct rlimit given[RLIM_NLIMITS])
{
    pthread_mutex_lock(&lock);
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit shared;
        /* RLIMIT_LOCKS held the ticket. */
        if (resource == RLIMIT_LOCKS || getrlimit(resource, &shared) != 0 ||
            memcmp(&shared, &given[resource], sizeof shared) == 0)
            continue;
        own_limits()[resource] = given[resource];
        enforce(resource);
    }
    pthread_mutex_unlock(&lock);
}

/* The process's hard limit never falls, since that could not be undone. Returns an error number. */
static int change(__rlimit_resource_t resource, struct rlimit wanted)
{
    struct rlimit *own = &own_limits()[resource], before = *own, shared;
    if (wanted.rlim_cur > wanted.rlim_max)
        return EINVAL;
    if (wanted.rlim_max > before.rlim_max && geteuid() != 0)
        return EPERM;
    *own = wanted;
    getrlimit(resource, &shared);
    shared = (struct rlimit){widest(resource), MAX(shared.rlim_max, wanted.rlim_max)};
    if (setrlimit(resource, &shared) != 0) {
        *own = before;
        return errno;
    }
    enforce(resource);
    if (resource == RLIMIT_STACK)
        resources_grow_stack(wanted.rlim_cur);
    return 0;
}

/* A child of vfork has no memory of its own to keep them in. */
static bool is_kept_here(pid_t id, __rlimit_resource_t resource)
{
    if (!has_own_state() || resource >= RLIM_NLIMITS)
        return false;
    return is_in_child() ? forked == getpid() && is_of_memory(resource) && (!id || id == forked)
                         : !id || pe_with_id(id) == this_pe;
}

static int own_prlimit(pid_t id, __rlimit_resource_t resource, const struct rlimit *wanted,
                       struct rlimit *old)
{
    if (!is_kept_here(id, resource))
        return prlimit(id, resource, wanted, old);
    pthread_mutex_lock(&lock);
    struct rlimit before = own_limits()[resource];
    int error = wanted ? change(resource, *wanted) : 0;
    pthread_mutex_unlock(&lock);
    if (error)
        errno = error;
    else if (old)
        *old = before;
    return error ? -1 : 0;
}

static int own_setrlimit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
    return own_prlimit(0, resource, wanted, NULL);
}

static int own_getrlimit(__rlimit_resource_t resource, struct rlimit *result)
{
    return own_prlimit(0, resource, NULL, result);
}

/* Only downward, since a child of vfork may have lowered one itself. */
static void hand_to_kernel(bool those_of_memory)
{
    for (__rlimit_resource_t resource = 0; has_first && resource < RLIM_NLIMITS; resource++) {
        struct rlimit own = limit_of(own_state(), resource), present;
        if (is_of_memory(resource) == those_of_memory && getrlimit(resource, &present) == 0)
            setrlimit(resource, &(struct rlimit){MIN(own.rlim_cur, present.rlim_cur),
                                                 MIN(own.rlim_max, present.rlim_max)});
    }
}

void limits_enter_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; /* another PE may have held it */
    forked = getpid();
    hand_to_kernel(false);
}

void limits_prepare_exec(void)
{
    if (!forked)
        hand_to_kernel(false);
    hand_to_kernel(true);
}

void limits_finish(void)
{
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit shared;
        if (limits_lowered & 1U << resource && resource != RLIMIT_CORE &&
            getrlimit(resource, &shared) == 0)
            setrlimit(resource, &(struct rlimit){MAX(shared.rlim_cur, first[resource].rlim_cur),
                                                 shared.rlim_max});
    }
}

const struct replacement limit_replacements[] = {
    REPLACE(getrlimit, own_getrlimit),
    REPLACE(getrlimit64, own_getrlimit),
    REPLACE(setrlimit, own_setrlimit),
    REPLACE(setrlimit64, own_setrlimit),
    REPLACE(prlimit, own_prlimit),
    REPLACE(prlimit64, own_prlimit),
    {0},
};
