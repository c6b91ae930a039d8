#include "schedule/steer/polling.h"

#include "core/job/job.h"
#include "schedule/steer/pe_state.h"
#include "schedule/steer/recording.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    MOST_LOOKS = 4096,
    HOPELESS_SPINS = 32,
    /* A digest reads all of the PE's memory, so a first look that may be no poll seldom gets one.
     */
    BYTES_FOR_FIRST_LOOKS = 8 << 20,
    BYTES_FOR_FIRST_MISSES = 256 << 20,
    LARGEST_STATE_FOR_EACH_TRY = 16 << 20,
    LEAST_COST = 128 << 10,
};

/* One poll, since its PE's last effect. */
struct look {
    struct look_key {
        const void *return_address;
        uintptr_t key;
    } key;
    uint32_t tries;
    uint32_t operations; /* that its PE had issued when it was in that state */
    uint64_t state;      /* 0 for none */
    int locks_held;
    uint64_t locks_released;
    bool has_spun;
    UT_hash_handle hh;
};

static struct poller {
    struct look *looks;
    bool may_look, has_spun;
    bool is_in_vain;   /* it has spun, and no poll of the loop has hit since */
    bool may_be_woken; /* by a signal handler or a child */
    int locks_held;
    uint64_t locks_released;
    uint32_t harmless_from; /* no operation from this number on has had an effect */
    size_t bytes_read;
    uint64_t spins, changes_seen;
} * pollers;

static uint64_t changes;
static bool has_spun_through_lock;

void polling_open(void)
{
    pollers = allocate((size_t)job.npes, sizeof *pollers);
}

void polling_begin_call(void)
{
    pollers[this_pe->number].may_look = true;
}

static void forget_looks(struct poller *poller, int from_locks_held)
{
    struct look *look, *next;
    HASH_ITER(hh, poller->looks, look, next) {
        if (look->locks_held >= from_locks_held) {
            HASH_DEL(poller->looks, look); // NOLINT(clang-analyzer-unix.Malloc)
            free(look);
        }
    }
}

static bool has_pending_from(uint32_t number)
{
    if (!actors_of_pe[this_pe->number].pending)
        return false;
    const struct actor *actor;
    DL_FOREACH(pending_operations, actor)
        if (pe_of_actor(actor->name) == this_pe->number && (uint32_t)actor->name >= number)
            return true;
    return false;
}

struct look *poll_begin(struct actor *actor, uintptr_t key)
{
    struct poller *poller = &pollers[this_pe->number];
    if (!poller->may_look)
        return NULL;
    poller->may_look = false;
    struct look_key wanted = {actor->call.return_address, key};
    struct look *look;
    HASH_FIND(hh, poller->looks, &wanted, sizeof wanted, look);
    if (!look) {
        if (HASH_COUNT(poller->looks) == MOST_LOOKS)
            forget_looks(poller, INT32_MIN);
        look = allocate(1, sizeof *look);
        look->key = wanted;
        look->locks_held = poller->locks_held;
        HASH_ADD(hh, poller->looks, key, sizeof wanted, look);
    }
    if (look->operations < poller->harmless_from)
        look->tries = 0;
    actor->tries = ++look->tries;
    actor->is_spinning = look->state && look->tries > 1 && !has_pending_from(look->operations) &&
                         look->state == pe_state_digest(actor->call);
    look->has_spun |= actor->is_spinning;
    poller->may_be_woken = actor->is_spinning && job.program->awaits_outside_events();
    has_spun_through_lock |= actor->is_spinning && look->locks_released != poller->locks_released;
    look->locks_released = poller->locks_released;
    look->operations = actors_of_pe[this_pe->number].operations;
    look->state = 0;
    return look;
}

static bool is_worth_a_digest(struct poller *poller, const struct look *look, bool misses)
{
    if (look->has_spun)
        return true;
    if (look->tries > TRIES_EXPLORED)
        return !(look->tries & (look->tries - 1));
    size_t allowance = misses || look->tries > 1 ? BYTES_FOR_FIRST_MISSES : BYTES_FOR_FIRST_LOOKS;
    if (poller->bytes_read > allowance)
        return false;
    size_t size = pe_state_size();
    poller->bytes_read += size + LEAST_COST;
    return look->tries > 1 ? size <= LARGEST_STATE_FOR_EACH_TRY : poller->bytes_read <= allowance;
}

void poll_remember_state(struct look *look, struct call call, bool misses)
{
    if (look && is_worth_a_digest(&pollers[this_pe->number], look, misses))
        look->state = pe_state_digest(call);
}

static void doubt_loop_of(int pe)
{
    record_doubt("PE %d polls with its own loads", pe);
}

void polling_note_effect(void)
{
    struct poller *poller = &pollers[this_pe->number];
    if (poller->is_in_vain)
        doubt_loop_of(this_pe->number);
    forget_looks(poller, INT32_MIN);
    poller->has_spun = false;
    changes++;
}

void polling_note_effect_of(actor_name operation)
{
    struct poller *poller = &pollers[pe_of_actor(operation)];
    if ((uint32_t)operation >= poller->harmless_from)
        poller->harmless_from = (uint32_t)operation + 1;
    poller->has_spun = false;
    changes++;
}

/* A loop that takes a lock must stop before it does, so the looks inside do not count. */
void polling_note_lock(int change)
{
    struct poller *poller = &pollers[this_pe->number];
    if (change < 0) {
        forget_looks(poller, poller->locks_held);
        poller->locks_released++;
    }
    poller->locks_held += change;
}

/* The record ends where a PE spins, since a run with fewer tries does the rest. But there is none
 * if the loop ends by something that is no step. */
static void watch_for_escape(struct poller *poller, const struct actor *actor,
                             const struct alternative *taken)
{
    bool learns_nothing = alternative_misses(taken) || actor->verb == VERB_YIELDS;
    if (poller->is_in_vain && actor->tries == 1 && actor->verb != VERB_YIELDS)
        doubt_loop_of(pe_of_actor(actor->name));
    if (learns_nothing)
        poller->is_in_vain |= actor->is_spinning;
    else if (actor->is_spinning || actor->tries)
        poller->is_in_vain = false;
}

void polling_note_step(const struct actor *actor, const struct alternative *taken)
{
    struct poller *poller = &pollers[pe_of_actor(actor->name)];
    watch_for_escape(poller, actor, taken);
    poller->has_spun |= actor->is_spinning;
    changes += !poller->has_spun;
    if (poller->changes_seen != changes)
        poller->spins = 0;
    poller->changes_seen = changes;
    poller->spins += actor->is_spinning;
}

bool poll_is_hopeless(const struct actor *actor)
{
    const struct poller *poller = &pollers[pe_of_actor(actor->name)];
    return actor->is_spinning && !poller->may_be_woken && poller->changes_seen == changes &&
           poller->spins >= HOPELESS_SPINS;
}

bool polling_has_spun_through_lock(void)
{
    return has_spun_through_lock;
}
