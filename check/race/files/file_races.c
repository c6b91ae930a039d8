#include "check/race/files/file_races.h"

#include "check/race/checked_thread.h"
#include "check/race/files/stretches.h"
#include "check/race/order/direct_access.h"
#include "core/findings/finding.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

/* Past either limit a race can be missed, but none invented. */
enum { MOST_STRETCHES = 1 << 19, MOST_COMPARED = 4096 };

struct agent_moment {
    size_t slot;
    uint64_t time; /* 0 until it has happened */
};

/* A handle's accesses between two syncs. */
struct sync_period {
    size_t references;
    struct agent_moment end;
};

struct file_access_record {
    size_t references;
    struct call call; /* the user's */
    int pe;
    bool writes, is_atomic, is_librarys;
    uint64_t opening, bookmark;
    struct agent_moment end;
    struct sync_period *period;
    uint64_t request;
    UT_hash_handle hh; /* by that, until it ends */
};

struct file_history {
    struct file_identity identity;
    size_t handle_count;
    struct file_stretch *trees[2]; /* by whether they write */
    UT_hash_handle hh;
};

struct watched_handle {
    const void *key;
    struct file_history *history;
    struct sync_period *period;
    struct clock known_at_sync;
    struct file_access_record *pending, *latest;
    UT_hash_handle hh;
};

static struct file_history *histories;
static struct watched_handle *handles;
static size_t stretch_count;

static void release_period(struct sync_period *period)
{
    if (period && !--period->references)
        free(period);
}

static void release_record(struct file_access_record *record)
{
    if (!record || --record->references)
        return;
    release_period(record->period);
    free(record);
}

static void release_stretch(struct file_stretch *stretch)
{
    release_record(stretch->record);
    free(stretch);
    stretch_count--;
}

static void forget_history(struct file_history *history)
{
    for (int writes = 0; writes < 2; writes++)
        while (history->trees[writes])
            release_stretch(stretches_dismantle(&history->trees[writes]));
    if (!history->handle_count) {
        HASH_DEL(histories, history);
        free(history);
    }
}

static void forget_histories(void)
{
    struct file_history *history, *next;
    HASH_ITER(hh, histories, history, next)
        forget_history(history);
}

static struct file_history *find_history(const struct file_identity *identity)
{
    struct file_history *history;
    HASH_FIND(hh, histories, identity, sizeof *identity, history);
    return history;
}

static struct watched_handle *open_handle(const struct op *op)
{
    /* An empty file may be a new one with an old one's identity. */
    struct file_history *history = find_history(op->file.identity);
    if (history && !history->handle_count && op->file.is_empty) {
        forget_history(history);
        history = NULL;
    }
    if (!history) {
        history = allocate(1, sizeof *history);
        history->identity = *op->file.identity;
        HASH_ADD(hh, histories, identity, sizeof history->identity, history);
    }
    history->handle_count++;
    struct watched_handle *handle = allocate(1, sizeof *handle);
    handle->key = op->file.identity;
    handle->history = history;
    HASH_ADD_PTR(handles, key, handle);
    return handle;
}

static void end_pending(struct watched_handle *handle, struct file_access_record *record,
                        struct agent_moment now)
{
    record->end = now;
    HASH_DEL(handle->pending, record);
    release_record(record);
}

static void close_handle(struct watched_handle *handle, struct agent_moment now)
{
    while (handle->pending)
        end_pending(handle, handle->pending, now);
    struct file_history *history = handle->history;
    if (!--history->handle_count && !history->trees[0] && !history->trees[1])
        forget_history(history);
    release_record(handle->latest);
    release_period(handle->period);
    clock_clear(&handle->known_at_sync);
    HASH_DEL(handles, handle);
    free(handle);
}

void file_races_close(void)
{
    while (handles)
        close_handle(handles, (struct agent_moment){0});
    forget_histories();
}

static struct agent_moment present_of(const struct agent *agent)
{
    return (struct agent_moment){agent->slot, agent_time(agent)};
}

static bool knows(const struct clock *clock, struct agent_moment moment)
{
    return clock_knows(clock, moment.slot, moment.time);
}

/* The tick keeps what the agent does next out of what this sync knows. */
static void sync_handle(struct watched_handle *handle, struct agent *agent)
{
    if (handle->period)
        handle->period->end = present_of(agent);
    release_period(handle->period);
    handle->period = allocate(1, sizeof *handle->period);
    handle->period->references = 1;
    clock_clear(&handle->known_at_sync);
    clock_join(&handle->known_at_sync, &agent->clock);
    agent_tick(agent, (struct call){0});
}

/* Blocking calls from one line share a record while the agent's time stands still. */
static struct file_access_record *record_of(struct watched_handle *handle,
                                            const struct agent *agent, const struct op *op,
                                            const void *users_caller, bool is_librarys)
{
    struct file_access_record *record = handle->latest;
    if (record && !op->request && !record->request && record->end.slot == agent->slot &&
        record->end.time == agent_time(agent) && record->call.routine == op->call.routine &&
        record->call.return_address == users_caller)
        return record;
    release_record(record);
    record = handle->latest = allocate(1, sizeof *record);
    *record = (struct file_access_record){.references = op->request ? 2 : 1,
                                          .call = {op->call.routine, users_caller},
                                          .is_librarys = is_librarys,
                                          .pe = agent->pe,
                                          .writes = op->file.writes,
                                          .is_atomic = op->file.is_atomic,
                                          .opening = op->file.opening,
                                          .bookmark = this_thread->bookmark,
                                          .period = handle->period,
                                          .request = op->request};
    handle->period->references++;
    if (op->request)
        HASH_ADD(hh, handle->pending, request, sizeof record->request, record);
    else
        record->end = present_of(agent);
    return record;
}

enum file_verdict { FILE_CONSISTENT, FILE_UNSYNCED, FILE_UNORDERED };

struct file_judgement {
    struct watched_handle *handle;
    const struct agent *agent;
    struct file_access_record *later;
    /* The worst so far. */
    enum file_verdict verdict;
    struct file_access_record earlier;
    uint64_t offset;
};

static enum file_verdict verdict_on(const struct file_judgement *judgement,
                                    const struct file_access_record *earlier)
{
    const struct file_access_record *later = judgement->later;
    bool is_one_opening = earlier->opening == later->opening;
    /* Through shared memory, PEs may synchronize unseen. */
    if ((is_one_opening && earlier->is_atomic && later->is_atomic) ||
        (earlier->pe != later->pe && pes_share_memory()))
        return FILE_CONSISTENT;
    if (!knows(&judgement->agent->clock, earlier->end))
        return FILE_UNORDERED;
    /* A library such as HDF5 counts on POSIX's semantics, and its user cannot add the syncs. */
    if (!earlier->writes || (earlier->is_librarys && later->is_librarys) ||
        (is_one_opening && (earlier->pe == later->pe || earlier->is_atomic || later->is_atomic)) ||
        knows(&judgement->handle->known_at_sync, earlier->period->end))
        return FILE_CONSISTENT;
    return FILE_UNSYNCED;
}

static void judge_pair(struct file_judgement *judgement, const struct file_stretch *old,
                       const struct file_stretch *new)
{
    if (old->record == new->record || (!old->record->writes && !new->record->writes))
        return;
    enum file_verdict verdict = verdict_on(judgement, old->record);
    if (verdict > judgement->verdict && stretches_share(old, new, &judgement->offset)) {
        judgement->verdict = verdict;
        judgement->earlier = *old->record;
    }
}

/* Whether the new one can stand for the old one too, if need be by growing. */
static bool absorb(const struct agent *agent, struct file_stretch *new,
                   const struct file_stretch *old)
{
    if (old->record == new->record &&
        old->stride == old->block_size &&new->stride == new->block_size) {
        new->start = MIN(new->start, old->start);
        new->end = MAX(new->end, old->end);
        new->stride = new->block_size = new->end - new->start;
        return true;
    }
    return (new->record->writes || !old->record->writes) && stretch_covers(new, old) &&
           knows(&agent->clock, old->record->end);
}

static void judge_region(struct region region, void *context)
{
    static struct file_stretch *near[MOST_COMPARED];
    struct file_judgement *judgement = context;
    struct file_stretch **trees = judgement->handle->history->trees;
    struct file_stretch accessed = stretch_of(region), *kept = allocate(1, sizeof *kept);
    accessed.record = judgement->later;
    *kept = accessed;
    for (int writes = 0; writes < 2; writes++) {
        size_t count = stretches_near(trees[writes], &accessed, near, MOST_COMPARED);
        for (size_t index = 0; index < count; index++) {
            judge_pair(judgement, near[index], &accessed);
            if (absorb(judgement->agent, kept, near[index])) {
                stretches_remove(&trees[writes], near[index]);
                release_stretch(near[index]);
            }
        }
    }
    kept->record->references++;
    stretches_add(&trees[kept->record->writes], kept);
    if (++stretch_count > MOST_STRETCHES)
        forget_histories();
}

static void add_side(struct finding *finding, const struct file_access_record *side)
{
    finding_site_noted(finding, side->pe, side->call, "%s %s it%s", side->call.routine,
                       side->writes ? "writes" : "reads",
                       side->request ? " until it is complete" : "");
    finding_pin_site(finding, side->bookmark, NULL);
}

static void advise(struct finding *finding, const struct file_access_record *earlier,
                   const struct file_access_record *later, bool is_ordered)
{
    bool is_one_opening = earlier->opening == later->opening;
    if (earlier->pe == later->pe && earlier->request && !earlier->end.time)
        finding_help(finding, "complete %s first", earlier->call.routine);
    else if (earlier->pe == later->pe && is_one_opening)
        finding_help(finding, "give each thread its own part of the file, or make one wait for "
                              "the other");
    else if (!is_ordered && earlier->writes && later->writes && earlier->pe != later->pe &&
             symbols_locate(earlier->call.return_address) ==
                 symbols_locate(later->call.return_address))
        finding_help(finding, "give each rank its own offset or view, or let just one write; each "
                              "rank's own file pointer begins at 0");
    else
        finding_help(finding,
                     "between the two, call MPI_File_sync, MPI_Barrier and MPI_File_sync, "
                     "or close the file and open it again%s",
                     is_one_opening ? "; with MPI_File_set_atomicity a barrier is enough" : "");
}

static void report(const struct op *op, const struct file_judgement *judgement,
                   const struct file_access_record *later)
{
    const struct file_access_record *earlier = &judgement->earlier;
    bool is_ordered = judgement->verdict == FILE_UNSYNCED;
    struct finding *finding =
        finding_new(FINDING_RACE, "%s %s %s on byte %llu of the file '%s'", earlier->call.routine,
                    is_ordered ? "is not synced before" : "races with", later->call.routine,
                    (unsigned long long)judgement->offset, op->file.name);
    add_side(finding, earlier);
    add_side(finding, later);
    if (is_ordered)
        finding_detail(finding, "they are in order, but on a cluster the first may still be in its "
                                "node's cache");
    advise(finding, earlier, later, is_ordered);
    if (is_ordered)
        finding_warn(finding);
    else
        finding_report(finding);
}

void follow_file(const struct op *op)
{
    const void *caller = op->call.return_address;
    bool is_librarys = op->kind == OP_FILE_ACCESS && !symbols_locate(caller)->is_users;
    if (is_librarys)
        caller = symbols_users_caller(caller);
    struct agent *agent = detector_lock();
    struct watched_handle *handle;
    HASH_FIND_PTR(handles, &op->file.identity, handle);
    struct file_judgement judgement = {.handle = handle, .agent = agent};
    struct file_access_record later = {0}, *ended;
    if (op->kind == OP_FILE_SYNCED) {
        sync_handle(handle ? handle : open_handle(op), agent);
    } else if (handle && op->kind == OP_FILE_CLOSED) {
        close_handle(handle, present_of(agent));
    } else if (handle && op->kind == OP_FILE_ACCESS_ENDED) {
        HASH_FIND(hh, handle->pending, &op->request, sizeof op->request, ended);
        if (ended)
            end_pending(handle, ended, present_of(agent));
    } else if (handle) {
        judgement.later = record_of(handle, agent, op, caller, is_librarys);
        later = *judgement.later;
        buffer_walk(&op->file.offsets, judge_region, &judgement);
    }
    detector_unlock();
    if (judgement.verdict != FILE_CONSISTENT)
        report(op, &judgement, &later);
}
