/* The varied order is that of PCT (Burckhardt and others, 2010): random priorities, and a few steps
 * at which the running PE's drops. Every third seed draws anew at each step instead. */
#include "schedule/steer/orders.h"

#include "core/job/job.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"

enum { STEPS_UNTIL_OVERDUE = 256, STEPS_UNTIL_STARVED = 20000, TRIES_THAT_VARY = 4 };
enum { CLASS_SHIFT = 60 };

static int favored_pe = -1; /* the target of the latest arrival */
static uint64_t *demotions; /* by PE */

static struct {
    bool draws_each_step, buffers;
    uint64_t steps_per_demotion, late_in_eight;
} varied;

static uint64_t draw(uint64_t one, uint64_t other)
{
    uint64_t seed = run_plan->order == ORDER_VARIED ? run_plan->seed : 0;
    uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15 + one * 0xd1342543de82ef95 + other;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

void orders_open(void)
{
    demotions = allocate((size_t)job.npes, sizeof *demotions);
    varied.draws_each_step = run_plan->seed % 3 == 0;
    varied.buffers = run_plan->seed % 2;
    varied.steps_per_demotion = UINT64_C(4) << draw(UINT64_MAX, 0) % 7;
    varied.late_in_eight = UINT64_C(1) << draw(UINT64_MAX, 1) % 3;
}

static struct rank drawn(uint64_t class, uint64_t key, uint64_t minor)
{
    return (struct rank){TIER_USUAL, class << CLASS_SHIFT | key >> (64 - CLASS_SHIFT), minor};
}

static struct rank counted(uint64_t class, uint64_t key, uint64_t minor)
{
    return (struct rank){TIER_USUAL, class << CLASS_SHIFT | key, minor};
}

static struct rank rank_late(const struct actor *actor, uint64_t minor)
{
    int pe = pe_of_actor(actor->name);
    const struct pe_actors *owner = &actors_of_pe[pe];
    if (!actor_is_operation(actor->name))
        return counted(pe == favored_pe ? 0 : owner->pending ? 3 : 2, (uint64_t)pe, minor);
    uint64_t newest_first = (UINT64_C(1) << CLASS_SHIFT) - 1 - actor->lateness;
    return counted(owner->own && owner->own->completes ? 1 : 4, newest_first, minor);
}

static struct rank rank_varied(const struct actor *actor, int32_t alternative)
{
    uint64_t minor = draw(actor->name, (uint64_t)alternative + 8), own = draw(actor->name, 0);
    uint64_t pe = (uint64_t)pe_of_actor(actor->name);
    bool is_operation = actor_is_operation(actor->name);
    if (is_operation && own % 8 < varied.late_in_eight)
        return drawn(2, own, minor);
    if (varied.draws_each_step)
        return drawn(0, draw(actor->name, steps_taken << 20), minor);
    if (is_operation || !demotions[pe])
        return drawn(0, is_operation ? own : draw(pe, 1), minor);
    return counted(1 + 2 * (draw(pe, demotions[pe]) % 2), demotions[pe], minor);
}

/* PEs that retry in step with each other may never get through, so a long run is stirred. */
static bool is_stirred(void)
{
    enum { STEPS_PER_PE = 1024, STRETCH = 256, STRETCHES = 8 };
    return steps_taken > STEPS_PER_PE * (uint64_t)job.npes &&
           steps_taken / STRETCH % STRETCHES == 0;
}

static struct rank rank_usual(enum order order, const struct actor *actor, size_t index)
{
    uint64_t minor = actor->sequence << 24 | index;
    if (is_stirred())
        return drawn(0, draw(actor->name, steps_taken << 20), minor);
    if (order == ORDER_VARIED)
        return rank_varied(actor, actor->alternatives[index].id);
    if (order == ORDER_LATE)
        return rank_late(actor, minor);
    return actor_is_operation(actor->name) ? counted(0, actor->sequence, minor)
                                           : counted(1, (uint64_t)pe_of_actor(actor->name), minor);
}

static enum tier tier_of(enum order order, const struct actor *actor, const struct alternative *way)
{
    bool misses = alternative_misses(way);
    /* Of a fetch nobody knows whether it misses. */
    bool surely_hits = !misses && (way->condition.kind > WAITS_FOR_RANGE ||
                                   actor->verb == VERB_SELECTS || actor->verb == VERB_PROBES);
    if (!milestone_is_reached(way->match) && !(order == ORDER_VARIED && varied.buffers))
        return TIER_BUFFERING;
    if (actor->is_spinning || (!surely_hits && actor->tries > TRIES_EXPLORED + 1))
        return poll_is_hopeless(actor) && !surely_hits ? TIER_NONE : TIER_IDLE;
    if (actor->goes_last)
        return TIER_LAST;
    if (order == ORDER_VARIED && actor->tries <= TRIES_THAT_VARY)
        return TIER_USUAL;
    return misses ? TIER_MISS : actor->tries > 1 && !surely_hits ? TIER_RETRY : TIER_USUAL;
}

struct rank rank_in(enum order order, const struct actor *actor, size_t alternative)
{
    const struct alternative *way = &actor->alternatives[alternative];
    enum tier tier = tier_of(order, actor, way);
    bool is_operation = actor_is_operation(actor->name);
    uint64_t waited =
        is_operation && tier == TIER_USUAL ? steps_taken - actor->born : actor->times_passed;
    uint64_t patience = tier <= TIER_MISS ? STEPS_UNTIL_OVERDUE : STEPS_UNTIL_STARVED;
    /* A loop may also wait for an "any" routine to give another index. */
    uint64_t turn = steps_taken / STEPS_UNTIL_OVERDUE;
    uint64_t minor = (uint64_t)tier << 32 | (alternative + turn) % actor->alternative_count;
    if (tier <= TIER_IDLE && tier != TIER_LAST && waited > patience)
        return (struct rank){TIER_OVERDUE, (uint64_t)!is_operation << CLASS_SHIFT | actor->sequence,
                             minor};
    if (tier != TIER_USUAL)
        return (struct rank){tier, actor->sequence,
                             (uint64_t)alternative_misses(way) << 40 | minor};
    struct rank rank = rank_usual(order, actor, alternative);
    if (order != ORDER_VARIED && actor->verb == VERB_SELECTS)
        rank.minor = minor;
    return rank;
}

bool rank_precedes(struct rank one, struct rank other)
{
    if (one.tier != other.tier)
        return one.tier < other.tier;
    return one.major != other.major ? one.major < other.major : one.minor < other.minor;
}

void orders_note_step(const struct actor *actor)
{
    int pe = pe_of_actor(actor->name);
    if (actor_is_operation(actor->name))
        favored_pe = actor->peer;
    else if (draw(steps_taken, 2) % varied.steps_per_demotion == 0)
        demotions[pe] = steps_taken + 1;
}
