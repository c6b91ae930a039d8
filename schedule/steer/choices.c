#include "schedule/steer/choices.h"

#include "core/job/job.h"
#include "schedule/steer/departures.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"

#include <utlist.h>

/* A poll that has missed as often as is explored goes on missing, in case it gives up later. */
enum { TRIES_IN_A_BURST = 2000, STEPS_UNTIL_RELEASE = 20000 };

struct candidate {
    struct choice choice;
    struct rank rank;
};

static const struct candidate no_candidate = {.rank.tier = TIER_NONE};

static size_t planned_steps_taken;
static int bursting_pe = -1;
static ARRAY_OF(struct actor *) enabled; /* as of the last survey */

bool planned_steps_are_left(void)
{
    return planned_steps_taken < run_plan->step_count && !run_record->facts.has_diverged;
}

static struct rank rank_by_plan(const struct actor *actor, size_t index)
{
    struct rank rank = rank_in(run_plan->order, actor, index);
    if (!actor->departure_count || rank.tier == TIER_NONE)
        return rank.tier == TIER_BUFFERING ? no_candidate.rank : rank;
    const struct departure *pick = departures_pick_for(actor);
    bool is_picked = pick && pick->alternative == actor->alternatives[index].id;
    if (rank.tier == TIER_BUFFERING && !is_picked)
        return no_candidate.rank;
    if (((pick && !is_picked) || departures_hold_back(actor)) &&
        actor->times_passed <= STEPS_UNTIL_RELEASE)
        return (struct rank){TIER_HELD, actor->sequence, (uint64_t)!is_picked << 8 | rank.tier};
    return rank;
}

static struct rank rank_with_buffering(const struct actor *actor, size_t index)
{
    struct rank rank = rank_in(run_plan->order, actor, index);
    return rank.tier == TIER_BUFFERING && !actor->is_spinning ? rank : no_candidate.rank;
}

static struct rank rank_in_burst(const struct actor *actor, size_t index)
{
    const struct alternative *way = &actor->alternatives[index];
    if (pe_of_actor(actor->name) != bursting_pe || actor->is_spinning || actor->goes_last ||
        actor->verb == VERB_RECEIVES || !milestone_is_reached(way->match))
        return no_candidate.rank;
    return (struct rank){TIER_USUAL, actor->sequence, !alternative_misses(way)};
}

static struct rank rank_as_described(const struct actor *actor, size_t index)
{
    return rank_in(run_plan->described_by, actor, index);
}

typedef struct rank ranking(const struct actor *actor, size_t index);

static struct candidate best_of(struct actor *actor, ranking *rank_of, bool *is_enabled)
{
    struct candidate best = no_candidate;
    if (actor->refresh)
        actor->refresh(actor);
    for (size_t index = 0; index < actor->alternative_count; index++) {
        if (!alternative_is_enabled(&actor->alternatives[index]))
            continue;
        *is_enabled = true;
        struct rank rank = rank_of(actor, index);
        if (rank.tier != TIER_NONE && rank_precedes(rank, best.rank))
            best = (struct candidate){{actor, &actor->alternatives[index], false}, rank};
    }
    return best;
}

static void consider(struct candidate *best, struct actor *actor, ranking *rank_of)
{
    bool is_enabled = false;
    struct candidate own = best_of(actor, rank_of, &is_enabled);
    if (is_enabled)
        APPEND(enabled, actor);
    if (rank_precedes(own.rank, best->rank))
        *best = own;
}

static struct candidate survey(ranking *rank_of)
{
    struct candidate best = no_candidate;
    struct actor *actor;
    enabled.count = 0;
    DL_FOREACH(pending_operations, actor) {
        consider(&best, actor, rank_of);
        if (best.rank.tier == TIER_OVERDUE) /* none after it is more so */
            return best;
    }
    for (int pe = 0; pe < job.npes; pe++)
        if (actors_of_pe[pe].own)
            consider(&best, actors_of_pe[pe].own, rank_of);
    return best;
}

bool some_actor_could_go(void)
{
    return survey(rank_by_plan).choice.actor;
}

static struct actor *actor_named(actor_name name)
{
    struct actor *actor = actors_of_pe[pe_of_actor(name)].own;
    if (actor_is_operation(name))
        DL_SEARCH_SCALAR(pending_operations, actor, name, name);
    return actor && actor->name == name ? actor : NULL;
}

static struct choice planned_choice(void)
{
    const struct step *planned = &run_plan->steps[planned_steps_taken];
    struct actor *actor = actor_named(planned->actor);
    if (actor && actor->refresh)
        actor->refresh(actor);
    for (size_t index = 0; actor && index < actor->alternative_count; index++) {
        const struct alternative *way = &actor->alternatives[index];
        if (way->id == planned->alternative && alternative_is_enabled(way) &&
            way->footprint.start == planned->footprint.start &&
            event_of(actor, way).step.site == planned->site) {
            planned_steps_taken++;
            if (!planned_steps_are_left() && actor->tries == TRIES_EXPLORED + 1)
                bursting_pe = pe_of_actor(actor->name);
            return (struct choice){actor, way, true};
        }
    }
    return no_candidate.choice;
}

static struct choice burst_choice(void)
{
    struct choice choice = survey(rank_in_burst).choice;
    uint32_t tries = choice.actor ? choice.actor->tries : TRIES_IN_A_BURST;
    if (tries < TRIES_IN_A_BURST && (!tries || tries > TRIES_EXPLORED))
        return choice;
    bursting_pe = -1;
    return no_candidate.choice;
}

static struct choice unusual_choice(struct choice usual)
{
    struct choice choice = no_candidate.choice;
    if (planned_steps_are_left()) {
        choice = planned_choice();
        run_record->facts.has_diverged = !choice.actor;
        if (!choice.actor)
            recording_stop();
    } else if (bursting_pe >= 0) {
        choice = burst_choice();
    }
    /* The record ends before a PE spins on, and must hold all that can happen until then. */
    if (!choice.actor && usual.actor && usual.actor->is_spinning && run_plan->is_searched &&
        recording_is_on())
        choice = survey(rank_with_buffering).choice;
    return choice;
}

/* Notes what makes the order choose this too. */
static void describe(struct choice choice)
{
    struct candidate best = survey(rank_as_described);
    size_t index = (size_t)(choice.alternative - choice.actor->alternatives);
    struct rank rank = rank_as_described(choice.actor, index);
    if (best.choice.alternative == choice.alternative && rank.tier != TIER_BUFFERING)
        return;
    struct actor *actor;
    enabled.count = 0;
    DL_FOREACH(pending_operations, actor)
        consider(&best, actor, rank_as_described);
    for (int pe = 0; pe < job.npes; pe++)
        if (actors_of_pe[pe].own)
            consider(&best, actors_of_pe[pe].own, rank_as_described);
    for (size_t each = 0; each < enabled.count; each++) {
        actor = enabled.items[each];
        struct candidate own = best_of(actor, rank_as_described, &(bool){false});
        if (actor != choice.actor && rank_precedes(own.rank, rank))
            departures_note_passing(actor, choice.actor);
        else if (actor == choice.actor &&
                 (own.choice.alternative != choice.alternative || rank.tier == TIER_BUFFERING))
            departures_note_pick(actor, choice.alternative);
    }
}

struct choice choose_step(void)
{
    struct choice usual = survey(rank_by_plan).choice;
    static ARRAY_OF(struct actor *) passed;
    passed.count = 0;
    for (size_t index = 0; index < enabled.count; index++)
        APPEND(passed, enabled.items[index]);

    struct choice choice = unusual_choice(usual);
    bool is_usual = !choice.actor;
    if (is_usual)
        choice = usual;
    if (choice.actor && run_plan->is_described &&
        (!is_usual || run_plan->described_by != run_plan->order || run_plan->departure_count))
        describe(choice);
    for (size_t index = 0; index < passed.count; index++)
        passed.items[index]->times_passed++;
    return choice;
}

struct choice choose_arrival(void)
{
    if (planned_steps_are_left()) {
        actor_name next = run_plan->steps[planned_steps_taken].actor;
        bool is_own = actor_is_operation(next) && pe_of_actor(next) == this_pe->number;
        return is_own ? planned_choice() : no_candidate.choice;
    }
    struct actor *actor;
    DL_FOREACH(pending_operations, actor)
        if (pe_of_actor(actor->name) == this_pe->number && actor->verb == VERB_ARRIVES &&
            !actor->is_spinning && !departures_hold_back(actor) &&
            alternative_is_enabled(actor->alternatives))
            return (struct choice){actor, actor->alternatives, false};
    return no_candidate.choice;
}
