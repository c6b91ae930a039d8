/* A member has two slots and uses them in turn. That is enough: it cannot get two allgathers ahead
 * of anyone, since each needs everybody's slot.
 *
 * A slot is a payload and then a flag, whose fields are, from the top: the number of the allgather
 * (8 bits), that of its owner's next round (24) and the call's fingerprint (32). The first two say
 * that the slot was written for this allgather, so members agree exactly when their flags are
 * equal.
 *
 * An allgather that fails is not counted, since a member that skipped it knows nothing of it. Its
 * slots stay as they are, but the round that must follow makes their flags stale. */
#include "core/collectives/small_group.h"

#include "core/collectives/mismatch.h"
#include "core/collectives/rounds.h"
#include "core/kernels/copy.h"
#include "core/system/os.h"
#include "core/waiting/wait.h"

/* About as long as two switches of threads. */
enum { SPINS_FOR_OTHER_CORES = 192 };
enum { LONGEST_PAYLOAD = CACHE_LINE - sizeof(uint64_t) };
enum { ALLGATHER_SHIFT = 56, ROUND_SHIFT = 32, ROUND_MASK = 0xffffff };

/* The slots of one allgather, by rank, and the flag that the calling member expects on each. */
struct allgather {
    const struct group *group;
    char *slots;
    size_t slot_size;
    uint64_t flag, rounds_started;
};

struct allgather_wait {
    struct wait wait;
    struct allgather gather;
};

/* A pair is fastest with all four slots in one cache line, which then brings the other's slot along
 * and serves the next allgather too. Its longer payloads get lines of their own, after that one. */
static size_t slot_size(int members)
{
    return members <= 2 ? CACHE_LINE / 4 : CACHE_LINE;
}

static _Atomic uint64_t *flag_of(const struct allgather *gather, int rank)
{
    return (_Atomic uint64_t *)(void *)(gather->slots + (size_t)(rank + 1) * gather->slot_size) - 1;
}

static uint64_t difference(const struct allgather *gather, int rank)
{
    return atomic_load_explicit(flag_of(gather, rank), memory_order_acquire) ^ gather->flag;
}

static bool is_present(const struct allgather *gather, int rank)
{
    return difference(gather, rank) >> ROUND_SHIFT == 0;
}

static ALWAYS_INLINE bool all_agree(const struct allgather *gather)
{
    uint64_t differences = 0;
    for (int rank = 0, size = gather->group->size; rank < size; rank++)
        differences |= difference(gather, rank);
    return !differences;
}

/* All have come, or one has started a round instead. */
static bool is_settled(const struct wait *wait)
{
    const struct allgather *gather = &CONTAINER_OF(wait, struct allgather_wait, wait)->gather;
    bool all_are_present = true;
    for (int rank = 0; rank < gather->group->size; rank++) {
        if (is_present(gather, rank))
            continue;
        /* The second look is needed: it may have come and gone since the first. */
        if (gather->group->rounds->members[rank].rounds_started > gather->rounds_started &&
            !is_present(gather, rank))
            return true;
        all_are_present = false;
    }
    return all_are_present;
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct allgather *gather = &CONTAINER_OF(wait, struct allgather_wait, wait)->gather;
    int absent[SMALL_GROUP_MEMBERS];
    size_t count = 0;
    for (int rank = 0; rank < gather->group->size; rank++)
        if (!is_present(gather, rank))
            absent[count++] = gather->group->pes[rank];
    describe_absent(out, absent, count);
}

static ALWAYS_INLINE bool all_agree_soon(const struct allgather *gather, int spins)
{
    for (; !all_agree(gather); os_spin_pause())
        if (spins-- == 0)
            return false;
    return true;
}

/* It looks with a compare-and-swap that changes nothing. That takes the line for writing, and so
 * saves another transfer when the next slot is written. */
static ALWAYS_INLINE bool partner_agrees_soon(const struct allgather *gather, int partner,
                                              int spins)
{
    for (uint64_t flag = gather->flag;
         !atomic_compare_exchange_strong(flag_of(gather, partner), &(uint64_t){flag}, flag);
         os_spin_pause())
        if (spins-- == 0)
            return false;
    return true;
}

static bool misses_member_of_own_core(const struct allgather *gather, int own_rank)
{
    _Atomic int *cores = gather->group->rounds->last_cores;
    int own_core = os_current_core();
    if (atomic_load_explicit(&cores[own_rank], memory_order_relaxed) != own_core)
        atomic_store_explicit(&cores[own_rank], own_core, memory_order_relaxed);
    for (int rank = 0; rank < gather->group->size; rank++)
        if (atomic_load_explicit(&cores[rank], memory_order_relaxed) == own_core &&
            !is_present(gather, rank))
            return true;
    return false;
}

/* Yielding helps only while a member that is missing needs this core. The last of a core to come
 * spins instead, which saves each core a switch of threads. */
static ALWAYS_INLINE bool all_agree_soon_oversubscribed(const struct allgather *gather,
                                                        int own_rank)
{
    if (gather->group->size == job.npes)
        balance_note_collective();
    if (misses_member_of_own_core(gather, own_rank)) {
        if (!yield_if_cheap())
            return false;
        if (all_agree(gather))
            return true;
        if (misses_member_of_own_core(gather, own_rank))
            return false;
    }
    return all_agree_soon(gather, SPINS_FOR_OTHER_CORES);
}

/* Either a member makes a barrier before it rings, or a sleeper forces one on everybody (bell.h).
 * With a core for each PE sleeps are rare, so the sleepers pay. */
static bool sleepers_pay(void)
{
    return job.npes <= job.cores;
}

static NOINLINE bool wait_for_agreement(struct call call, struct allgather gather,
                                        struct bell *bell)
{
    /* A member that starts a round rings nothing here. */
    struct allgather_wait awaited = {
        {call, is_settled, describe, bell, sleepers_pay() ? RUNG_LIGHTLY : RUNG_MOSTLY}, gather};
    wait_until_over(&awaited.wait);
    return all_agree(&gather);
}

/* A pair's lone flag is there soonest by an exchange. After a payload that would fetch the line a
 * second time, since the partner keeps taking it: plain stores go out together. */
static ALWAYS_INLINE bool post_and_agree_soon(const struct allgather *gather, int rank,
                                              bool is_pair, bool has_payload)
{
    if (is_pair && !has_payload)
        atomic_store(flag_of(gather, rank), gather->flag);
    else
        atomic_store_explicit(flag_of(gather, rank), gather->flag, memory_order_release);
    if (is_oversubscribed() && !job.is_observed)
        return all_agree_soon_oversubscribed(gather, rank);
    return is_pair ? partner_agrees_soon(gather, 1 - rank, spins_before_waiting())
                   : all_agree_soon(gather, spins_before_waiting());
}

static ALWAYS_INLINE struct payloads allgather_among(int members, const struct part *part,
                                                     const void *payload, size_t size)
{
    const struct group *group = part->group;
    struct rounds *rounds = group->rounds;
    struct member_state *member = &rounds->members[part->rank];
    uint64_t started = atomic_load_explicit(&member->rounds_started, memory_order_relaxed);
    size_t side = member->allgathers % 2, first_slot = side * (size_t)members;
    struct allgather gather = {.group = group,
                               .slots = rounds->slots + first_slot * slot_size(members),
                               .slot_size = slot_size(members),
                               .flag = (member->allgathers + 1) << ALLGATHER_SHIFT |
                                       (started & ROUND_MASK) << ROUND_SHIFT | fingerprint(part),
                               .rounds_started = started};
    struct payloads payloads = {gather.slots, gather.slot_size};
    if (size > gather.slot_size - sizeof gather.flag)
        payloads = (struct payloads){rounds->slots + (1 + first_slot) * CACHE_LINE, CACHE_LINE};
    if (size)
        copy_bytes((void *)payload_of(payloads, part->rank), payload, size);

    struct bell *bell = &rounds->allgather_bells[side];
    bool is_agreed = post_and_agree_soon(&gather, part->rank, members == 2, size) ||
                     wait_for_agreement(part->call, gather, bell);
    if (!sleepers_pay())
        atomic_thread_fence(memory_order_seq_cst);
    bell_ring_lightly(bell);
    member->allgathers += is_agreed;
    return is_agreed ? payloads : (struct payloads){0};
}

/* A pair gets code of its own, with the layout worked out by the compiler. */
struct payloads small_allgather(const struct part *part, const void *payload, size_t size)
{
    int members = part->group->size;
    before_synchronizing();
    if (members > SMALL_GROUP_MEMBERS || size > LONGEST_PAYLOAD ||
        UNLIKELY(this_thread->is_ending_job))
        return (struct payloads){0};
    return members == 2 ? allgather_among(2, part, payload, size)
                        : allgather_among(members, part, payload, size);
}

bool small_broadcast(const struct part *part, size_t *value)
{
    int members = part->group->size;
    before_synchronizing();
    if (UNLIKELY(this_thread->is_ending_job))
        return false;
    struct payloads payloads = members == 2 ? allgather_among(2, part, value, sizeof *value)
                                            : allgather_among(members, part, value, sizeof *value);
    if (payloads.first)
        *value = *(const size_t *)payload_of(payloads, 0);
    return payloads.first;
}
