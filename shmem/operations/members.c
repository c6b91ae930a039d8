#include "shmem/operations/members.h"

#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "core/heap/partition.h"
#include "core/job/memo.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"
#include "shmem/operations/direct.h"
#include "shmem/ordering.h"
#include "shmem/rules.h"

#include <stdlib.h>
#include <uthash.h>

struct set_key {
    long first_pe, stride, size;
    size_t key;
};

struct common_set {
    struct set_key key;
    struct group *group;
    UT_hash_handle hh;
};

static pthread_mutex_t common_lock = PTHREAD_MUTEX_INITIALIZER;
static struct common_set *common_sets;

static void release_common_sets(void)
{
    struct common_set *set = common_sets;
    HASH_CLEAR(hh, common_sets);
    for (struct common_set *next; set; set = next) {
        next = set->hh.next;
        group_release(set->group);
        free(set);
    }
}

struct group *common_group(int first_pe, int stride, int size, size_t key)
{
    struct set_key wanted = {first_pe, stride, size, key};
    struct common_set *set;
    pthread_mutex_lock(&common_lock);
    if (!common_sets)
        job_on_close(release_common_sets);
    HASH_FIND(hh, common_sets, &wanted, sizeof wanted, set);
    if (!set) {
        set = allocate(1, sizeof *set);
        set->key = wanted;
        set->group = group_create_strided(first_pe, stride, size);
        HASH_ADD(hh, common_sets, key, sizeof wanted, set);
    }
    pthread_mutex_unlock(&common_lock);
    return set->group;
}

struct members team_members(struct call call, shmem_team_t team)
{
    const struct team *found = valid_team(call, team);
    return (struct members){call, found->group, found->rank, NULL};
}

static void require_valid_set(struct call call, int start, int log_stride, int size)
{
    enum { WIDEST_SHIFT = 30 };
    if (start >= 0 && start < job.npes && size > 0 && log_stride >= 0 &&
        (size == 1 ||
         (log_stride <= WIDEST_SHIFT && start + ((long)(size - 1) << log_stride) < job.npes)))
        return;
    fail(
        call, FINDING_BAD_ARGUMENT,
        "the set is PE_start + i * 2^logPE_stride for each i below PE_size; all PEs are (0, 0, "
        "shmem_n_pes())",
        "the active set of %s (start %d, log of stride %d, size %d) is not within the job's %d PEs",
        call.routine, start, log_stride, size, job.npes);
}

/* Programs take turns with their pSync arrays, so each thread remembers its last few sets. */
static struct group *group_of_set(struct set_key key)
{
    struct {
        struct {
            struct set_key key;
            struct group *group;
        } sets[4];
        size_t oldest;
    } *recent = thread_memo(MEMO_ACTIVE_SETS, sizeof *recent);
    for (size_t index = 0; index < COUNT_OF(recent->sets); index++)
        if (memcmp(&recent->sets[index].key, &key, sizeof key) == 0)
            return recent->sets[index].group;

    struct group *group = common_group((int)key.first_pe, (int)key.stride, (int)key.size, key.key);
    size_t oldest = recent->oldest++ % COUNT_OF(recent->sets);
    recent->sets[oldest].key = key;
    recent->sets[oldest].group = group;
    return group;
}

struct members active_members(struct call call, int start, int log_stride, int size, long *sync)
{
    if (!is_direct())
        initialized_state(call);
    require_valid_set(call, start, log_stride, size);
    int shift = size == 1 ? 0 : log_stride, distance = this_pe->number - start;
    if (distance < 0 || distance & ((1 << shift) - 1) || distance >> shift >= size)
        fail(call, FINDING_BAD_ARGUMENT, "only the members of an active set may make the call",
             "%s is called by a PE outside its active set (start %d, log of stride %d, size %d)",
             call.routine, start, log_stride, size);

    char *sync_on_first = translate_quickly(sync, sizeof *sync, &job.pes[start]);
    if (!sync_on_first)
        sync_on_first = translate(call, "pSync", sync, sizeof *sync, start, ACCESS_WRITE);
    struct group *group =
        group_of_set((struct set_key){start, 1 << shift, size, (uintptr_t)sync_on_first});
    return (struct members){call, group, distance >> shift, sync};
}

struct joining {
    struct part *part;
    struct effect *effect;
};

static void take_part(struct part *part, struct effect *effect)
{
    if (effect->run)
        effect->run(part, effect);
    else
        collective_run(part);
}

static void perform_join(struct op *op)
{
    const struct joining *joining = op->arguments;
    take_part(joining->part, joining->effect);
    op->collective.result.region = joining->effect->result;
}

static COLD void join_observed(const struct members *members, struct part *part,
                               struct effect *effect)
{
    struct op op;
    begin_op(&op, OP_COLLECTIVE, members->call, perform_join);
    op.arguments = &(struct joining){part, effect};
    op.bytes = effect->source.block_size * effect->source.blocks;
    op.collective.group = members->group;
    op.collective.rank = members->rank;
    op.collective.root = part->terms.root;
    op.collective.flow = effect->flow;
    op.collective.pattern = effect->pattern;
    op.collective.sources = NULL;
    op.collective.source_count = 0;
    op.collective.scalar = part->terms.scalar;
    op.collective.combiner = part->terms.combiner;
    op.collective.source = buffer_of(effect->source);
    op.collective.result = buffer_of(effect->result);
    op.collective.share = op.bytes ? op.bytes : effect->result.block_size * effect->result.blocks;
    op.collective.work = effect->work;
    op.collective.sync =
        region_of(members->sync, sizeof(long), members->sync ? SHMEM_SYNC_SIZE : 0);
    op.collective.piggyback = NULL;
    op.collective.may_be_in_place = effect->may_be_in_place;
    op.collective.has_empty_block = false;
    observe(&op);
}

void join(const struct members *members, struct part *part, struct effect *effect)
{
    if (UNLIKELY(job.is_observed))
        join_observed(members, part, effect);
    else
        take_part(part, effect);
}

void synchronize(const struct members *members, const struct collective *collective)
{
    struct part part = part_of(members, collective);
    if (UNLIKELY(job.is_observed))
        join_observed(members, &part, &(struct effect){.flow = FLOW_ALL_TO_ALL});
    else
        collective_run(&part);
}

struct barrier_arguments {
    const struct members *members;
    const struct collective *collective;
};

static void quiet_and_synchronize(const struct barrier_arguments *arguments)
{
    imply_quiet(arguments->members->call, &this_pe->shmem->default_context);
    synchronize(arguments->members, arguments->collective);
}

static void perform_barrier(struct op *op)
{
    quiet_and_synchronize(op->arguments);
}

void barrier(const struct members *members, const struct collective *collective)
{
    struct barrier_arguments arguments = {members, collective};
    if (UNLIKELY(job.is_observed))
        observe_call(members->call, perform_barrier, &arguments);
    else
        quiet_and_synchronize(&arguments);
}

static const char *const buffer_roles[] = {"destination", "source", "pWrk"};

struct buffers_part {
    struct part part;
    const void *buffers[COUNT_OF(buffer_roles)];
    struct place places[COUNT_OF(buffer_roles)];
};

static char *buffer_text(const struct buffers_part *member, size_t role)
{
    char *text;
    FILE *out = open_memstream(&text, &(size_t){0});
    fprintf(out, "%s on ", member->part.call.routine);
    symbols_print_object(out, member->buffers[role]);
    fclose(out);
    return text;
}

static COLD void report_different_buffers(const struct buffers_part *one,
                                          const struct buffers_part *other, size_t role)
{
    char *headline = format_text("PEs pass different objects as the %s of one collective call",
                                 buffer_roles[role]);
    char *ones = buffer_text(one, role), *others = buffer_text(other, role);
    finding_report(collective_mismatch_finding(headline, &one->part, ones, &other->part, others));
    free(headline);
    free(ones);
    free(others);
}

static bool compare_buffers(const struct round *round)
{
    for (size_t role = 0; role < COUNT_OF(buffer_roles); role++) {
        const struct buffers_part *first = NULL;
        for (int rank = 0; rank < round->size; rank++) {
            const struct buffers_part *member = (struct buffers_part *)round->parts[rank];
            if (!member->buffers[role])
                continue;
            first = first ? first : member;
            if (member->places[role].area != first->places[role].area ||
                member->places[role].offset != first->places[role].offset) {
                report_different_buffers(first, member, role);
                break;
            }
        }
    }
    return false;
}

void require_same_buffers(const struct members *members, const void *dest, const void *source,
                          const void *work)
{
    static const struct collective comparison = {"comparison", compare_buffers, NULL};
    if (!collectives_compare_buffers())
        return;
    struct buffers_part own = {part_of(members, &comparison), {dest, source, work}, {{0}}};
    for (size_t role = 0; role < COUNT_OF(buffer_roles); role++)
        if (own.buffers[role])
            own.places[role] = place_of(own.buffers[role]);
    collective_run(&own.part);
}
