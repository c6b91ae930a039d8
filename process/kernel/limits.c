#include "process/kernel/limits.h"

#include "core/findings/finding.h"
#include "core/memory.h"
#include "process/libc/replacement.h"
#include "process/state.h"
#include "process/tasks.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

struct limit {
    struct rlimit value;
    struct call call; /* that set it last */
};

static const struct {
    const char *name; /* NULL if a program cannot tell whether it holds */
    bool is_summed;   /* the kernel counts all PEs together */
} resources[RLIM_NLIMITS] = {
    [RLIMIT_AS] = {"RLIMIT_AS", true},       [RLIMIT_CPU] = {"RLIMIT_CPU", true},
    [RLIMIT_DATA] = {"RLIMIT_DATA", true},   [RLIMIT_FSIZE] = {"RLIMIT_FSIZE", false},
    [RLIMIT_NPROC] = {"RLIMIT_NPROC", true}, [RLIMIT_NOFILE] = {"RLIMIT_NOFILE", false},
    [RLIMIT_MEMLOCK] = {NULL, true},         [RLIMIT_SIGPENDING] = {NULL, true},
    [RLIMIT_STACK] = {NULL, true},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rlimit first[RLIM_NLIMITS];
static _Atomic bool has_first;

static rlim_t widest(__rlimit_resource_t resource)
{
    rlim_t soft = resources[resource].is_summed && job.npes > 1 ? first[resource].rlim_cur : 0;
    for (int pe = 0; pe < job.npes; pe++) {
        const struct limit *limits = job.pes[pe].process->limits;
        soft = MAX(soft, limits ? limits[resource].value.rlim_cur : first[resource].rlim_cur);
    }
    return soft;
}

static struct limit *own_limits(void)
{
    for (__rlimit_resource_t resource = 0; !has_first && resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &first[resource]);
    has_first = true;
    if (!own_state()->limits) {
        struct limit *limits = allocate(RLIM_NLIMITS, sizeof *limits);
        for (int resource = 0; resource < RLIM_NLIMITS; resource++)
            limits[resource].value = first[resource];
        own_state()->limits = limits;
    }
    return own_state()->limits;
}

void limits_inherit(const struct rlimit given[RLIM_NLIMITS])
{
    pthread_mutex_lock(&lock);
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit shared;
        /* RLIMIT_LOCKS held the ticket. */
        if (resource != RLIMIT_LOCKS && getrlimit(resource, &shared) == 0 &&
            memcmp(&shared, &given[resource], sizeof shared) != 0)
            own_limits()[resource] = (struct limit){given[resource], {"its wrapper", NULL}};
    }
    pthread_mutex_unlock(&lock);
}

/* The process's hard limit never falls, since that could not be undone. Returns an error number. */
static int change(struct call call, __rlimit_resource_t resource, struct rlimit wanted)
{
    struct limit *own = &own_limits()[resource], before = *own;
    struct rlimit shared;
    if (wanted.rlim_cur > wanted.rlim_max)
        return EINVAL;
    if (wanted.rlim_max > before.value.rlim_max && geteuid() != 0)
        return EPERM;
    *own = (struct limit){wanted, call};
    getrlimit(resource, &shared);
    shared = (struct rlimit){widest(resource), MAX(shared.rlim_max, wanted.rlim_max)};
    if (setrlimit(resource, &shared) == 0)
        return 0;
    *own = before;
    return errno;
}

static int exchange(struct call call, pid_t id, __rlimit_resource_t resource,
                    const struct rlimit *wanted, struct rlimit *old)
{
    if (!is_in_pe() || (id && id != id_of_pe(this_pe)) || resource >= RLIM_NLIMITS)
        return prlimit(id, resource, wanted, old);
    pthread_mutex_lock(&lock);
    struct rlimit before = own_limits()[resource].value;
    int error = wanted ? change(call, resource, *wanted) : 0;
    pthread_mutex_unlock(&lock);
    if (error)
        errno = error;
    else if (old)
        *old = before;
    return error ? -1 : 0;
}

static int own_prlimit(pid_t id, __rlimit_resource_t resource, const struct rlimit *wanted,
                       struct rlimit *old)
{
    return exchange(CALL_OF("prlimit"), id, resource, wanted, old);
}

static int own_setrlimit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
    return exchange(CALL_OF("setrlimit"), 0, resource, wanted, NULL);
}

static int own_getrlimit(__rlimit_resource_t resource, struct rlimit *result)
{
    return exchange(CALL_OF("getrlimit"), 0, resource, NULL, result);
}

/* Only downward, since a child of vfork may have lowered one itself. */
void limits_enter_child(void)
{
    static THREAD_LOCAL pid_t entered;
    const struct limit *limits = own_state()->limits;
    if (!has_first || entered == getpid())
        return;
    entered = getpid();
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit own = limits ? limits[resource].value : first[resource], present;
        getrlimit(resource, &present);
        setrlimit(resource, &(struct rlimit){MIN(own.rlim_cur, present.rlim_cur),
                                             MIN(own.rlim_max, present.rlim_max)});
    }
}

static void warn_unless_held(__rlimit_resource_t resource, rlim_t shared)
{
    struct finding *finding = NULL;
    for (int pe = 0; pe < job.npes; pe++) {
        const struct limit *limits = job.pes[pe].process->limits;
        if (!limits || limits[resource].value.rlim_cur >= MIN(shared, first[resource].rlim_cur))
            continue;
        finding = finding ? finding
                          : finding_new(FINDING_SHARED_PROCESS,
                                        "%s was lowered, but held only for the PE's children",
                                        resources[resource].name);
        finding_site(finding, pe, limits[resource].call);
    }
    if (!finding)
        return;
    finding_help(finding, "the PEs are threads of one process, which has one limit; %s",
                 resources[resource].is_summed ? "`ulimit` sets one for the whole job"
                                               : "it holds once every PE has set it");
    finding_warn(finding);
}

void limits_finish(void)
{
    static bool is_finished;
    if (!has_first || is_finished)
        return;
    is_finished = true;
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit shared;
        getrlimit(resource, &shared);
        if (!resources[resource].name)
            continue;
        setrlimit(resource, &(struct rlimit){MAX(shared.rlim_cur, first[resource].rlim_cur),
                                             shared.rlim_max});
        warn_unless_held(resource, shared.rlim_cur);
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
