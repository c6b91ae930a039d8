/* Some things belong to one thread: a private context, or the library at the lower thread levels.
 * Others admit one thread at a time, so an operation claims them while it runs. Two calls are found
 * to be concurrent only when they really are, which a call that blocks makes likely. */
#include "check/threads.h"

#include "core/findings/finding.h"
#include "core/job/job.h"
#include "core/memory.h"

#include <stdlib.h>

enum resource { LIBRARY, CONTEXT, TEAM, COMMUNICATOR, RESOURCE_COUNT };

struct claim {
    const struct op *op; /* never followed, because its thread may have stopped for good */
    uint64_t thread;
    struct call call;
    const void *resources[RESOURCE_COUNT]; /* NULL for those that it does not need alone */
};

static struct claims {
    CACHE_ALIGNED pthread_mutex_t lock;
    struct claim *list;
    size_t count, room;
} * claims_of_pe;

void threads_open(void)
{
    claims_of_pe = allocate_aligned((size_t)job.npes, sizeof *claims_of_pe);
    for (int pe = 0; pe < job.npes; pe++)
        pthread_mutex_init(&claims_of_pe[pe].lock, NULL);
}

void threads_close(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        free(claims_of_pe[pe].list);
    free(claims_of_pe);
}

static COLD void report_wrong_thread(const struct op *op)
{
    const char *api = op->threading->prefix;
    struct finding *finding = finding_new(
        FINDING_THREAD_MISUSE, "%s is called by a second thread, but the level is %s_THREAD_%s",
        op->call.routine, api, op->threading->level == THREADS_SINGLE ? "SINGLE" : "FUNNELED");
    finding_site(finding, this_pe->number, op->call);
    finding_help(finding,
                 "make the call on the thread that initialized the library, or initialize it with "
                 "%s_THREAD_MULTIPLE",
                 api);
    finding_report(finding);
}

static COLD void report_foreign_context(struct call call)
{
    struct finding *finding =
        finding_new(FINDING_THREAD_MISUSE,
                    "%s is given a private context that another thread created", call.routine);
    finding_site(finding, this_pe->number, call);
    finding_help(
        finding,
        "let each thread create and destroy its own context, or leave SHMEM_CTX_PRIVATE out");
    finding_report(finding);
}

static COLD void report_concurrency(enum resource resource, struct call call, struct call other)
{
    static const struct {
        const char *circumstance, *help;
    } texts[RESOURCE_COUNT] = {
        [LIBRARY] = {"in the library, but the level is THREAD_SERIALIZED",
                     "make the calls under one mutex, or initialize with THREAD_MULTIPLE"},
        [CONTEXT] = {"using the same serialized context",
                     "make the calls under one mutex, give each thread its own context, or leave "
                     "SHMEM_CTX_SERIALIZED out"},
        [TEAM] = {"in a collective on the same team or active set",
                  "let one thread of each PE make the collective calls, or give each thread its "
                  "own team"},
        [COMMUNICATOR] = {"in a collective on the same communicator",
                          "let one thread of each rank make the collective calls, or give each "
                          "thread its own communicator from MPI_Comm_dup"},
    };
    struct finding *finding =
        finding_new(FINDING_THREAD_MISUSE, "%s is called while another thread is %s", call.routine,
                    texts[resource].circumstance);
    finding_site(finding, this_pe->number, call);
    finding_site_noted(finding, this_pe->number, other, "the other thread, in %s", other.routine);
    finding_help(finding, "%s", texts[resource].help);
    /* The collective engine has room for one call of each member. */
    if (resource == TEAM || resource == COMMUNICATOR)
        finding_stop(finding);
    finding_report(finding);
}

/* RESOURCE_COUNT if they can be under way together. */
static enum resource contested(const struct claim *one, const struct claim *other)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (one->thread != other->thread && one->resources[resource] &&
            one->resources[resource] == other->resources[resource])
            return resource;
    return RESOURCE_COUNT;
}

static void stake(struct claim claim)
{
    struct claims *claims = &claims_of_pe[this_pe->number];
    pthread_mutex_lock(&claims->lock);
    enum resource resource = RESOURCE_COUNT;
    struct call other = {0};
    for (size_t index = 0; index < claims->count && resource == RESOURCE_COUNT; index++) {
        resource = contested(&claim, &claims->list[index]);
        other = claims->list[index].call;
    }
    if (claims->count == claims->room) {
        claims->room = 2 * claims->room + 2;
        claims->list = reallocate(claims->list, claims->room, sizeof claim);
    }
    claims->list[claims->count++] = claim;
    pthread_mutex_unlock(&claims->lock);
    if (resource != RESOURCE_COUNT)
        report_concurrency(resource, claim.call, other);
}

bool threads_enter(const struct op *op)
{
    const struct threading *threading = op->threading;
    const struct completion_queue *context = op->queue;
    uint64_t thread = this_thread->id;
    if (threading->level <= THREADS_FUNNELED && threading->initializer != thread &&
        !finding_is_repeat(FINDING_THREAD_MISUSE, op->call))
        report_wrong_thread(op);
    if (context && context->is_private && context->creator != thread &&
        !finding_is_repeat(FINDING_THREAD_MISUSE, op->call))
        report_foreign_context(op->call);

    bool needs_library = threading->level == THREADS_SERIALIZED;
    bool needs_context = context && context->is_serialized && !context->is_private;
    const struct group *group = op->kind == OP_COLLECTIVE ? op->collective.group : NULL;
    if (!needs_library && !needs_context && !group)
        return false;
    stake((struct claim){op,
                         thread,
                         op->call,
                         {[LIBRARY] = needs_library ? threading : NULL,
                          [CONTEXT] = needs_context ? context : NULL,
                          [TEAM] = op->is_symmetric ? group : NULL,
                          [COMMUNICATOR] = op->is_symmetric ? NULL : group}});
    return true;
}

void threads_leave(const struct op *op)
{
    struct claims *claims = &claims_of_pe[this_pe->number];
    pthread_mutex_lock(&claims->lock);
    size_t index = 0;
    while (claims->list[index].op != op)
        index++;
    claims->list[index] = claims->list[--claims->count];
    pthread_mutex_unlock(&claims->lock);
}
