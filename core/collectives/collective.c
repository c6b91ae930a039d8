#include "core/collectives/collective.h"

#include "core/collectives/rounds.h"
#include "core/collectives/small_group.h"
#include "core/job/ending.h"
#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>

enum { COUNT_MASK = 0xffff, ABANDONED_SHIFT = 16, FINGERPRINT_SHIFT = 32 };
_Static_assert((int)MAX_PES <= (int)COUNT_MASK, "a buffer counts arrivals in 16 bits");

enum { MOST_ROUNDS_AHEAD = 256, BYTES_WORTH_SHARING = 16384 };

static struct round_buffer *buffer_for(const struct group *group, uint64_t sequence)
{
    return &group->rounds->buffers[sequence % ROUND_BUFFERS];
}

/* Returns whether it was the last. The part may be gone as soon as it has arrived. */
static bool arrive(struct round_buffer *buffer, struct part *part)
{
    uint64_t size = (uint64_t)part->group->size;
    /* Often the same address as last time, and then the line need not leave the others' caches. */
    if (buffer->parts[part->rank] != part)
        buffer->parts[part->rank] = part;
    if (part->rings_pes)
        atomic_store_explicit(&buffer->rings_pes, true, memory_order_relaxed);
    uint64_t arrival = (uint64_t)fingerprint(part) << FINGERPRINT_SHIFT |
                       (uint64_t)part->is_abandoned << ABANDONED_SHIFT | 1;
    uint64_t before = atomic_fetch_add_explicit(&buffer->arrivals, arrival, memory_order_acq_rel);
    return (before & COUNT_MASK) + 1 == size;
}

/* Lets the parts queued for a round arrive, and returns whether that was all of them. */
static COLD bool admit_queued(struct group *group, uint64_t sequence)
{
    struct rounds *rounds = group->rounds;
    struct queued_round *queued;
    pthread_mutex_lock(&rounds->queue_lock);
    HASH_FIND(hh, rounds->queue, &sequence, sizeof sequence, queued);
    if (queued)
        HASH_DEL(rounds->queue, queued);
    pthread_mutex_unlock(&rounds->queue_lock);

    struct round_buffer *buffer = buffer_for(group, sequence);
    bool is_full = false;
    for (struct part *part = queued ? queued->parts : NULL, *next; part; part = next) {
        next = part->next_queued;
        buffer->queued_parts--;
        is_full = arrive(buffer, part);
    }
    free(queued);
    return is_full;
}

/* Returns whether its round turned out to be full. */
static COLD bool enqueue(struct part *part)
{
    struct group *group = part->group;
    struct rounds *rounds = group->rounds;
    uint64_t sequence = part->sequence;
    struct round_buffer *buffer = buffer_for(group, sequence);
    struct queued_round *queued;
    pthread_mutex_lock(&rounds->queue_lock);
    HASH_FIND(hh, rounds->queue, &sequence, sizeof sequence, queued);
    if (!queued) {
        queued = allocate(1, sizeof *queued);
        queued->sequence = sequence;
        HASH_ADD(hh, rounds->queue, sequence, sizeof sequence, queued);
    }
    part->next_queued = queued->parts;
    queued->parts = part;
    buffer->queued_parts++;
    pthread_mutex_unlock(&rounds->queue_lock);

    /* Pairs with complete: it opens the buffer and then looks at the count. */
    return buffer->phase == 2 * sequence && admit_queued(group, sequence);
}

/* Returns whether the buffer's next round is full already, and so needs a leader. */
static bool complete(struct group *group, uint64_t sequence)
{
    struct round_buffer *buffer = buffer_for(group, sequence);
    if (atomic_load_explicit(&buffer->arrivals, memory_order_relaxed) >> ABANDONED_SHIFT &
        COUNT_MASK)
        for (int rank = 0; rank < group->size; rank++)
            if (buffer->parts[rank]->is_abandoned)
                free(buffer->parts[rank]);
    bool rings_pes = atomic_load_explicit(&buffer->rings_pes, memory_order_relaxed);
    atomic_store_explicit(&buffer->rings_pes, false, memory_order_relaxed);
    atomic_store_explicit(&buffer->arrivals, 0, memory_order_relaxed);
    buffer->phase = 2 * (sequence + ROUND_BUFFERS);
    bell_ring_lightly(&buffer->bell);
    for (int rank = 0; rings_pes && rank < group->size; rank++)
        bell_ring_lightly(&job.pes[group->pes[rank]].bell);
    return buffer->queued_parts && admit_queued(group, sequence + ROUND_BUFFERS);
}

static void list_members_buffers(const void *context, struct blame *blame)
{
    const struct round *round = context;
    for (int rank = 0; rank < round->size; rank++)
        if (round->parts[rank]->list_buffers)
            round->parts[rank]->list_buffers(round->parts[rank], blame);
}

/* Returns whether the shares are to be run. */
static bool begin(const struct round *round)
{
    const struct collective *collective = round->parts[round->worker]->collective;
    if (!collective->begin)
        return false;
    begin_using_buffers(list_members_buffers, round);
    bool has_shares = collective->begin(round);
    end_using_buffers();
    return has_shares;
}

/* Runs a rank's share unless somebody has taken it. Returns as complete does. */
static bool try_share(struct group *group, uint64_t sequence, int worker, int rank)
{
    struct round_buffer *buffer = buffer_for(group, sequence);
    uint64_t claim = atomic_load_explicit(&buffer->claims[rank], memory_order_relaxed);
    if (claim > sequence ||
        !atomic_compare_exchange_strong(&buffer->claims[rank], &claim, sequence + 1))
        return false;
    struct round round = {buffer->parts, group->size, worker};
    begin_using_buffers(list_members_buffers, &round);
    buffer->parts[worker]->collective->share(&round, rank);
    end_using_buffers();
    return --buffer->shares_left == 0 && complete(group, sequence);
}

static bool lead_one(struct group *group, uint64_t sequence, int worker)
{
    struct round_buffer *buffer = buffer_for(group, sequence);
    struct round round = {buffer->parts, group->size, worker};
    const struct part *own = buffer->parts[worker];
    uint64_t arrivals = atomic_load_explicit(&buffer->arrivals, memory_order_relaxed);
    if (arrivals >> FINGERPRINT_SHIFT != (uint32_t)(fingerprint(own) * (uint32_t)round.size))
        settle_terms(&round);
    if (!begin(&round))
        return complete(group, sequence);

    atomic_store_explicit(&buffer->shares_left, round.size, memory_order_relaxed);
    buffer->phase = 2 * sequence + 1;
    bell_ring_lightly(&buffer->bell);
    for (int step = 0; step < round.size; step++)
        if (try_share(group, sequence, worker, (worker + step) % round.size))
            return true;
    return false;
}

/* Does the work of a full round, and of those that were queued behind it. */
static void lead(struct group *group, uint64_t sequence, int worker)
{
    while (lead_one(group, sequence, worker))
        sequence += ROUND_BUFFERS;
}

bool round_needs_help(const struct round *round, size_t bytes)
{
    if (bytes >= BYTES_WORTH_SHARING && round->size > 1)
        return true;
    const struct collective *collective = round->parts[round->worker]->collective;
    for (int rank = 0; rank < round->size; rank++)
        collective->share(round, rank);
    return false;
}

static void start(struct part *part)
{
    if (UNLIKELY(this_thread->is_ending_job))
        job_end(0);
    before_synchronizing();
    struct group *group = part->group;
    int rank = part->rank;
    struct member_state *member = &group->rounds->members[rank];
    uint64_t sequence = atomic_load_explicit(&member->rounds_started, memory_order_relaxed);
    atomic_store_explicit(&member->rounds_started, sequence + 1, memory_order_release);
    part->sequence = sequence;

    struct round_buffer *buffer = buffer_for(group, sequence);
    bool is_open = atomic_load_explicit(&member->known_open[sequence % ROUND_BUFFERS],
                                        memory_order_acquire) == sequence + 1 ||
                   buffer->phase == 2 * sequence;
    if (is_open ? arrive(buffer, part) : enqueue(part))
        lead(group, sequence, rank);
}

void collective_start(struct part *part)
{
    part->is_abandoned = false;
    start(part);
}

void collective_start_and_abandon(struct part *part)
{
    part->is_abandoned = true;
    start(part);
}

bool collective_may_leave_early(const struct group *group, int rank)
{
    uint64_t sequence = group->rounds->members[rank].rounds_started;
    return sequence - buffer_for(group, sequence)->phase / 2 < MOST_ROUNDS_AHEAD;
}

bool collective_is_done(const struct part *part)
{
    return buffer_for(part->group, part->sequence)->phase >= 2 * (part->sequence + ROUND_BUFFERS);
}

bool collective_test(struct part *part)
{
    struct group *group = part->group;
    uint64_t sequence = part->sequence;
    if (buffer_for(group, sequence)->phase == 2 * sequence + 1 &&
        try_share(group, sequence, part->rank, part->rank))
        lead(group, sequence + ROUND_BUFFERS, part->rank);
    if (!collective_is_done(part))
        return false;
    atomic_store_explicit(&group->rounds->members[part->rank].known_open[sequence % ROUND_BUFFERS],
                          sequence + ROUND_BUFFERS + 1, memory_order_release);
    return true;
}

void collective_describe(const struct part *part, FILE *out)
{
    const struct group *group = part->group;
    int *absent = allocate((size_t)group->size, sizeof *absent);
    size_t count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (group->rounds->members[rank].rounds_started <= part->sequence)
            absent[count++] = group->pes[rank];
    describe_absent(out, absent, count);
    free(absent);
}

struct round_wait {
    struct wait wait;
    const struct part *part;
    const struct round_buffer *buffer;
    uint64_t sequence;
};

static bool is_done_or_share_is_due(const struct wait *wait)
{
    const struct round_wait *awaited = CONTAINER_OF(wait, struct round_wait, wait);
    uint64_t phase = awaited->buffer->phase, sequence = awaited->sequence;
    return phase >= 2 * (sequence + ROUND_BUFFERS) ||
           (phase == 2 * sequence + 1 && awaited->buffer->claims[awaited->part->rank] <= sequence);
}

static void describe_round(const struct wait *wait, FILE *out)
{
    collective_describe(CONTAINER_OF(wait, struct round_wait, wait)->part, out);
}

void collective_wait(struct part *part, struct call call)
{
    struct round_buffer *buffer = buffer_for(part->group, part->sequence);
    struct round_wait awaited = {
        {call, is_done_or_share_is_due, describe_round, &buffer->bell, RUNG_SURELY},
        part,
        buffer,
        part->sequence,
    };
    if (is_oversubscribed() && part->group->size == job.npes)
        balance_note_collective();
    while (!collective_test(part))
        wait_until_over(&awaited.wait);
}

void collective_run(struct part *part)
{
    if (!part->collective->begin && small_allgather(part, NULL, 0).first)
        return;
    collective_start(part);
    collective_wait(part, part->call);
}

const struct collective barrier_collective = {.name = "barrier"};

void collective_barrier(struct call call, struct group *group, int rank)
{
    struct part part = {
        .collective = &barrier_collective, .call = call, .group = group, .rank = rank};
    if (small_allgather(&part, NULL, 0).first)
        return;
    collective_start(&part);
    collective_wait(&part, call);
}

struct agreement_part {
    struct part part;
    const struct part *proposed;
    size_t value;
    bool is_agreed;
};

static bool begin_agreement(const struct round *round)
{
    const struct agreement_part *first = (struct agreement_part *)round->parts[0];
    bool is_agreed = true;
    for (int rank = 1; rank < round->size && is_agreed; rank++)
        is_agreed =
            parts_match(first->proposed, ((struct agreement_part *)round->parts[rank])->proposed);
    for (int rank = 0; rank < round->size; rank++) {
        struct agreement_part *member = (struct agreement_part *)round->parts[rank];
        member->is_agreed = is_agreed;
        member->value = first->value;
    }
    return false;
}

static NOINLINE bool agree_in_round(const struct part *part, size_t *value)
{
    static const struct collective agreement = {"agreement", begin_agreement, NULL};
    struct agreement_part own = {
        {.collective = &agreement, .call = part->call, .group = part->group, .rank = part->rank},
        part,
        *value,
        false};
    collective_run(&own.part);
    if (own.is_agreed)
        *value = own.value;
    return own.is_agreed;
}

bool collective_agree(const struct part *part, size_t *value)
{
    return part->group->size <= SMALL_GROUP_MEMBERS ? small_broadcast(part, value)
                                                    : agree_in_round(part, value);
}
