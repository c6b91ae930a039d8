#include "mpi/windows/epoch_rules.h"

#include "core/findings/finding.h"

static struct target_assertions *assertions_of(const struct window *window, int rank)
{
    return &window->memory->targets[rank].assertions;
}

static struct asserted_call *last_fence_of(const struct window *window, int rank)
{
    return &assertions_of(window, rank)->fences[window->fences.count % 2];
}

static struct call take_unfenced_access(struct window *window)
{
    pthread_mutex_lock(&window->mutex);
    struct call access = window->fences.unfenced_access;
    window->fences.unfenced_access = (struct call){0};
    pthread_mutex_unlock(&window->mutex);
    return access;
}

static void forget_stores(struct window *window)
{
    pthread_mutex_lock(&window->mutex);
    window->fences.stores_since = 0;
    pthread_mutex_unlock(&window->mutex);
}

void audit_fence_entry(const struct entry *entry, struct window *window, int assertion)
{
    window_settle_stores(entry->call, window, assertion & MPI_MODE_NOSTORE);
    struct call access = take_unfenced_access(window);
    pthread_mutex_lock(&window->mutex);
    window->fences.count++;
    *last_fence_of(window, window->comm->rank) = (struct asserted_call){entry->call, assertion};
    pthread_mutex_unlock(&window->mutex);
    if (!access.routine || !(assertion & MPI_MODE_NOPRECEDE))
        return;
    struct finding *finding = finding_new(
        FINDING_MPI_ERROR, "MPI_Win_fence asserts MPI_MODE_NOPRECEDE, but has an %s to complete",
        access.routine);
    finding_site(finding, this_pe->number, entry->call);
    finding_site_noted(finding, this_pe->number, access, "issued since the last fence");
    finding_help(finding, "leave MPI_MODE_NOPRECEDE out of this fence, on every rank");
    finding_report(finding);
}

/* Compares a call of this rank with the matching one of another. */
static void expect_agreement(const struct window *window, struct asserted_call own, int rank,
                             struct asserted_call other, int mode, const char *name)
{
    if (!((own.assertion ^ other.assertion) & mode))
        return;
    struct finding *finding = finding_new(
        FINDING_MPI_ERROR, "%s: only some of the matching calls assert %s", own.call.routine, name);
    finding_site_noted(finding, this_pe->number, own.call,
                       own.assertion & mode ? "with it" : "without it");
    finding_site_noted(finding, window->comm->group->pes[rank], other.call,
                       other.assertion & mode ? "with it" : "without it");
    finding_help(finding, "give %s to all of them, or to none", name);
    finding_report(finding);
}

void audit_fence_exit(struct window *window)
{
    struct asserted_call own = *last_fence_of(window, window->comm->rank);
    struct asserted_call first = *last_fence_of(window, 0);
    expect_agreement(window, own, 0, first, MPI_MODE_NOPRECEDE, "MPI_MODE_NOPRECEDE");
    expect_agreement(window, own, 0, first, MPI_MODE_NOSUCCEED, "MPI_MODE_NOSUCCEED");
}

void audit_post(const struct entry *entry, struct window *window, int assertion)
{
    forget_stores(window);
    assertions_of(window, window->comm->rank)->post =
        (struct asserted_call){entry->call, assertion};
}

void audit_start(const struct entry *entry, struct window *window, int assertion)
{
    for (int index = 0; index < window->started.count; index++) {
        int rank = window->started.ranks[index];
        expect_agreement(window, (struct asserted_call){entry->call, assertion}, rank,
                         assertions_of(window, rank)->post, MPI_MODE_NOCHECK, "MPI_MODE_NOCHECK");
    }
}

/* Returns the target's fence that opened the epoch. */
static struct asserted_call note_fenced_access(struct call call, struct window *window, int rank)
{
    pthread_mutex_lock(&window->mutex);
    if (!window->fences.unfenced_access.routine)
        window->fences.unfenced_access = call;
    struct asserted_call fence = *last_fence_of(window, rank);
    pthread_mutex_unlock(&window->mutex);
    return fence;
}

void audit_access(const struct entry *entry, struct window *window, int rank, bool updates)
{
    if (!window->started.is_open && !window->is_fenced)
        return;
    struct asserted_call exposure = window->started.is_open
                                        ? assertions_of(window, rank)->post
                                        : note_fenced_access(entry->call, window, rank);
    if (!updates || !(exposure.assertion & MPI_MODE_NOPUT))
        return;
    struct finding *finding =
        finding_new(FINDING_MPI_ERROR, "%s updates rank %d, which has asserted MPI_MODE_NOPUT",
                    entry->call.routine, rank);
    finding_site(finding, this_pe->number, entry->call);
    finding_site_noted(finding, window->comm->group->pes[rank], exposure.call,
                       "%s made the assertion", exposure.call.routine);
    finding_help(finding, "leave MPI_MODE_NOPUT out on each rank that is the target of a put or an "
                          "accumulate");
    finding_report(finding);
}

void audit_end_of_fences(struct call call, struct window *window)
{
    forget_stores(window);
    struct call access = take_unfenced_access(window);
    if (!access.routine)
        return;
    struct finding *finding =
        finding_new(FINDING_MPI_ERROR, "%s is called inside an epoch: no fence has completed an %s",
                    call.routine, access.routine);
    finding_site(finding, this_pe->number, call);
    finding_site_noted(finding, this_pe->number, access, "issued since the last fence");
    finding_help(finding, "call MPI_Win_fence on every rank between the two");
    finding_report(finding);
}

static void audit_open_window(void *window, void *entry)
{
    audit_end_of_fences(((const struct entry *)entry)->call, window);
}

void audit_open_windows(struct entry *entry)
{
    handles_visit(&entry->pe->tables[OBJECT_WINDOW], audit_open_window, entry);
}

/* On shared memory it is also a memory barrier for loads and stores, which need no epoch. */
void audit_sync(const struct entry *entry, struct window *window)
{
    forget_stores(window);
    if (window->flavor == MPI_WIN_FLAVOR_SHARED || window_is_locked(window, MPI_ANY_SOURCE))
        return;
    struct finding *finding =
        finding_new(FINDING_MPI_ERROR, "MPI_Win_sync is called outside a passive target epoch");
    finding_site(finding, this_pe->number, entry->call);
    finding_help(finding, "call it between MPI_Win_lock_all and MPI_Win_unlock_all, or under "
                          "MPI_Win_lock");
    finding_report(finding);
}
