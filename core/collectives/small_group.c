/* A member has two cards and uses them in turn. That is enough: it cannot get two huddles ahead of
 * anyone, since each needs everybody's card.
 *
 * A card is a note and then a stamp, whose fields are, from the top: the number of the huddle (8
 * bits), that of its owner's next round (24) and the call's fingerprint (32). The first two say
 * that the card belongs to this huddle, so members agree exactly when their stamps are equal.
 *
 * A huddle that fails is not counted, since a member that skipped it knows nothing of it. Its cards
 * stay behind, but the round that must follow makes their stamps stale. */
#include "core/collectives/small_group.h"

#include "core/collectives/mismatch.h"
#include "core/collectives/rounds.h"
#include "core/kernels/copy.h"
#include "core/system/os.h"
#include "core/waiting/wait.h"

/* About as long as two switches of threads. */
enum { SPINS_FOR_OTHER_CORES = 192 };
enum { LONGEST_NOTE = CACHE_LINE - sizeof(uint64_t) };
enum { HUDDLE_SHIFT = 56, ROUND_SHIFT = 32, ROUND_MASK = 0xffffff };

/* The cards of one huddle, by rank, and the stamp that the calling member expects on each. */
struct table {
    const struct group *group;
    char *cards;
    size_t card_size;
    uint64_t stamp, rounds_started;
};

struct huddle_wait {
    struct wait wait;
    struct table table;
};

/* A pair is fastest with all four cards in one cache line, which then brings the other's card along
 * and serves the next huddle too. Its longer notes get lines of their own, after that one. */
static size_t card_size(int members)
{
    return members <= 2 ? CACHE_LINE / 4 : CACHE_LINE;
}

static _Atomic uint64_t *stamp_on(const struct table *table, int rank)
{
    return (_Atomic uint64_t *)(void *)(table->cards + (size_t)(rank + 1) * table->card_size) - 1;
}

static uint64_t difference(const struct table *table, int rank)
{
    return atomic_load_explicit(stamp_on(table, rank), memory_order_acquire) ^ table->stamp;
}

static bool is_present(const struct table *table, int rank)
{
    return difference(table, rank) >> ROUND_SHIFT == 0;
}

static ALWAYS_INLINE bool all_agree(const struct table *table)
{
    uint64_t differences = 0;
    for (int rank = 0, size = table->group->size; rank < size; rank++)
        differences |= difference(table, rank);
    return !differences;
}

/* All have come, or one has started a round instead. */
static bool is_settled(const struct wait *wait)
{
    const struct table *table = &CONTAINER_OF(wait, struct huddle_wait, wait)->table;
    bool all_are_present = true;
    for (int rank = 0; rank < table->group->size; rank++) {
        if (is_present(table, rank))
            continue;
        /* The second look is needed: it may have come and gone since the first. */
        if (table->group->rounds->members[rank].rounds_started > table->rounds_started &&
            !is_present(table, rank))
            return true;
        all_are_present = false;
    }
    return all_are_present;
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct table *table = &CONTAINER_OF(wait, struct huddle_wait, wait)->table;
    int absent[SMALL_GROUP_MEMBERS];
    size_t count = 0;
    for (int rank = 0; rank < table->group->size; rank++)
        if (!is_present(table, rank))
            absent[count++] = table->group->pes[rank];
    describe_absent(out, absent, count);
}

static ALWAYS_INLINE bool all_agree_soon(const struct table *table, int spins)
{
    for (; !all_agree(table); os_spin_pause())
        if (spins-- == 0)
            return false;
    return true;
}

/* It looks with an exchange that changes nothing. That takes the line for writing, and so saves
 * another transfer when the next card is written. */
static ALWAYS_INLINE bool partner_agrees_soon(const struct table *table, int partner, int spins)
{
    for (uint64_t stamp = table->stamp;
         !atomic_compare_exchange_strong(stamp_on(table, partner), &(uint64_t){stamp}, stamp);
         os_spin_pause())
        if (spins-- == 0)
            return false;
    return true;
}

static bool misses_member_of_own_core(const struct table *table, int own_rank)
{
    _Atomic int *cores = table->group->rounds->last_cores;
    int own_core = os_current_core();
    if (atomic_load_explicit(&cores[own_rank], memory_order_relaxed) != own_core)
        atomic_store_explicit(&cores[own_rank], own_core, memory_order_relaxed);
    for (int rank = 0; rank < table->group->size; rank++)
        if (atomic_load_explicit(&cores[rank], memory_order_relaxed) == own_core &&
            !is_present(table, rank))
            return true;
    return false;
}

/* Yielding helps only while a member that is missing needs this core. The last of a core to come
 * spins instead, which saves each core a switch of threads. */
static ALWAYS_INLINE bool all_agree_soon_in_crowd(const struct table *table, int own_rank)
{
    if (table->group->size == job.npes)
        balance_note_collective();
    if (misses_member_of_own_core(table, own_rank)) {
        if (!yield_if_cheap())
            return false;
        if (all_agree(table))
            return true;
        if (misses_member_of_own_core(table, own_rank))
            return false;
    }
    return all_agree_soon(table, SPINS_FOR_OTHER_CORES);
}

/* Either a member makes a barrier before it rings, or a sleeper forces one on everybody (bell.h).
 * With a core for each PE sleeps are rare, so the sleepers pay. */
static bool sleepers_pay(void)
{
    return job.npes <= job.cores;
}

static NOINLINE bool wait_for_agreement(struct call call, struct table table, struct bell *bell)
{
    /* A member that starts a round rings nothing here. */
    struct huddle_wait awaited = {
        {call, is_settled, describe, bell, sleepers_pay() ? RUNG_LIGHTLY : RUNG_MOSTLY}, table};
    wait_until_over(&awaited.wait);
    return all_agree(&table);
}

static ALWAYS_INLINE bool post_and_agree_soon(const struct table *table, int rank, bool is_pair)
{
    if (is_pair)
        atomic_store(stamp_on(table, rank), table->stamp);
    else
        atomic_store_explicit(stamp_on(table, rank), table->stamp, memory_order_release);
    if (is_oversubscribed() && !job.is_observed)
        return all_agree_soon_in_crowd(table, rank);
    return is_pair ? partner_agrees_soon(table, 1 - rank, spins_before_waiting())
                   : all_agree_soon(table, spins_before_waiting());
}

static ALWAYS_INLINE struct notes huddle_of(int members, const struct part *part, const void *note,
                                            size_t size)
{
    const struct group *group = part->group;
    struct rounds *rounds = group->rounds;
    struct member *member = &rounds->members[part->rank];
    uint64_t started = atomic_load_explicit(&member->rounds_started, memory_order_relaxed);
    size_t side = member->huddles % 2, first_card = side * (size_t)members;
    struct table table = {.group = group,
                          .cards = rounds->cards + first_card * card_size(members),
                          .card_size = card_size(members),
                          .stamp = (member->huddles + 1) << HUDDLE_SHIFT |
                                   (started & ROUND_MASK) << ROUND_SHIFT | fingerprint(part),
                          .rounds_started = started};
    struct notes notes = {table.cards, table.card_size};
    if (size > table.card_size - sizeof table.stamp)
        notes = (struct notes){rounds->cards + (1 + first_card) * CACHE_LINE, CACHE_LINE};
    if (size)
        copy_bytes((void *)note_from(notes, part->rank), note, size);

    struct bell *bell = &rounds->huddle_bells[side];
    bool is_agreed = post_and_agree_soon(&table, part->rank, members == 2) ||
                     wait_for_agreement(part->call, table, bell);
    if (!sleepers_pay())
        atomic_thread_fence(memory_order_seq_cst);
    bell_ring_lightly(bell);
    member->huddles += is_agreed;
    return is_agreed ? notes : (struct notes){0};
}

/* A pair gets code of its own, with the layout worked out by the compiler. */
struct notes huddle(const struct part *part, const void *note, size_t size)
{
    int members = part->group->size;
    before_synchronizing();
    if (members > SMALL_GROUP_MEMBERS || size > LONGEST_NOTE ||
        UNLIKELY(this_thread->is_ending_job))
        return (struct notes){0};
    return members == 2 ? huddle_of(2, part, note, size) : huddle_of(members, part, note, size);
}
