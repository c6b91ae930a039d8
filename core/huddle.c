/* A member has two cards and uses them in turn. That is enough: it cannot get two huddles ahead of
 * anyone, since each needs everybody's card. */
#include "core/huddle.h"

#include "core/ending.h"
#include "core/os.h"
#include "core/rounds.h"

#include <string.h>

struct huddle_wait {
    struct wait wait;
    const struct group *group;
    uint64_t huddles, rounds; /* that the waiter had taken part in before */
};

static struct card *card_of(const struct group *group, int rank, uint64_t huddles)
{
    return &group->rounds->cards[2 * (size_t)rank + huddles % 2];
}

static uint64_t stamp_of(const struct huddle_wait *huddle)
{
    return (huddle->huddles + 1) << 32 | (uint32_t)huddle->rounds;
}

static bool is_present(const struct huddle_wait *huddle, int rank)
{
    return atomic_load_explicit(&card_of(huddle->group, rank, huddle->huddles)->stamp,
                                memory_order_acquire) == stamp_of(huddle);
}

static bool all_are_present(const struct huddle_wait *huddle)
{
    for (int rank = 0; rank < huddle->group->size; rank++)
        if (!is_present(huddle, rank))
            return false;
    return true;
}

/* It started a round instead. The second look is needed: it may have come and gone in between. */
static bool has_gone_past(const struct huddle_wait *huddle, int rank)
{
    return !is_present(huddle, rank) &&
           huddle->group->rounds->members[rank].rounds_started > huddle->rounds &&
           !is_present(huddle, rank);
}

static bool is_settled(const struct wait *wait)
{
    const struct huddle_wait *huddle = CONTAINER_OF(wait, struct huddle_wait, wait);
    if (all_are_present(huddle))
        return true;
    for (int rank = 0; rank < huddle->group->size; rank++)
        if (has_gone_past(huddle, rank))
            return true;
    return false;
}

static void describe(const struct wait *wait, FILE *out)
{
    const struct huddle_wait *huddle = CONTAINER_OF(wait, struct huddle_wait, wait);
    int absent[HUDDLE_MEMBERS];
    size_t count = 0;
    for (int rank = 0; rank < huddle->group->size; rank++)
        if (!is_present(huddle, rank))
            absent[count++] = huddle->group->pes[rank];
    describe_absent(out, absent, count);
}

static bool all_agree(const struct huddle_wait *huddle, uint32_t own_fingerprint)
{
    for (int rank = 0; rank < huddle->group->size; rank++)
        if (!is_present(huddle, rank) ||
            card_of(huddle->group, rank, huddle->huddles)->fingerprint != own_fingerprint)
            return false;
    return true;
}

bool huddle(const struct part *part, const void *note, size_t size)
{
    const struct group *group = part->group;
    if (group->size > HUDDLE_MEMBERS || size > NOTE_BYTES || UNLIKELY(this_thread->is_ending_job))
        return false;
    struct member *member = &group->rounds->members[part->rank];
    struct bell *bell = &group->rounds->huddle_bell;
    /* A member that goes past rings nothing, so sleeps must time out. */
    struct huddle_wait huddle = {
        {part->call, is_settled, describe, bell, .watches_memory = true},
        group,
        member->huddles,
        atomic_load_explicit(&member->rounds_started, memory_order_relaxed)};

    uint32_t own_fingerprint = fingerprint(part);
    struct card *card = card_of(group, part->rank, huddle.huddles);
    if (size)
        memcpy(card->note, note, size);
    card->fingerprint = own_fingerprint;
    atomic_store_explicit(&card->stamp, stamp_of(&huddle), memory_order_release);

    int spins = spins_before_waiting();
    while (!all_are_present(&huddle) && spins-- > 0)
        os_spin_pause();
    if (spins < 0)
        wait_until_over(&huddle.wait);
    bell_ring_lightly(bell);

    bool is_agreed = all_agree(&huddle, own_fingerprint);
    member->huddles += is_agreed;
    return is_agreed;
}

const void *huddle_note(const struct part *part, int rank)
{
    return card_of(part->group, rank, part->group->rounds->members[part->rank].huddles - 1)->note;
}
