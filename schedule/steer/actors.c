#include "schedule/steer/actors.h"

#include "core/interpreter/sites.h"
#include "core/job/job.h"
#include "schedule/steer/surroundings.h"

#include <string.h>
#include <utlist.h>

struct pe_actors *actors_of_pe;
struct actor *pending_operations;
uint64_t steps_taken;

void actors_open(void)
{
    actors_of_pe = allocate((size_t)job.npes, sizeof *actors_of_pe);
    for (int pe = 0; pe < job.npes; pe++)
        actors_of_pe[pe].latest_event = NO_EVENT;
}

/* So that the late order keeps two updates of one word as the program has them. */
static uint64_t lateness_of(const struct actor *actor)
{
    enum { MOST_SEARCHED = 64 };
    const struct actor *earlier = pending_operations;
    for (int left = MOST_SEARCHED; earlier && actor->verb == VERB_ARRIVES && left; left--) {
        earlier = earlier->prev;
        if (earlier->verb == VERB_ARRIVES && pe_of_actor(earlier->name) == this_pe->number &&
            footprints_conflict(&earlier->alternatives->footprint, &actor->alternatives->footprint))
            return earlier->lateness;
        if (earlier == pending_operations)
            break;
    }
    return actor->sequence;
}

void actor_enter(struct actor *actor, bool is_operation)
{
    static uint64_t entered;
    struct pe_actors *own = &actors_of_pe[this_pe->number];
    actor->name =
        name_actor(this_pe->number, is_operation, is_operation ? own->operations++ : own->steps++);
    actor->after = own->latest_event;
    actor->time = surroundings_time();
    actor->sequence = entered++;
    actor->born = steps_taken;
    actor->lateness = lateness_of(actor);
    if (is_operation) {
        DL_APPEND(pending_operations, actor);
        own->pending++;
    } else {
        own->own = actor;
    }
}

void actor_leave(struct actor *actor)
{
    struct pe_actors *owner = &actors_of_pe[pe_of_actor(actor->name)];
    if (actor_is_operation(actor->name)) {
        DL_DELETE(pending_operations, actor);
        owner->pending--;
    } else {
        owner->own = NULL;
    }
}

void actors_reach(milestone reached)
{
    milestone_reach(reached, actors_of_pe[this_pe->number].latest_event, surroundings_time());
}

uint64_t alternative_word(const struct alternative *alternative)
{
    uint64_t word = 0;
    if (alternative->word)
        memcpy(&word, alternative->word, alternative->footprint.size);
    return word;
}

static bool is_met(const struct alternative *alternative)
{
    return word_meets(&alternative->condition, alternative_word(alternative),
                      alternative->footprint.size);
}

bool alternative_is_enabled(const struct alternative *alternative)
{
    return milestone_is_reached(alternative->cause) &&
           (alternative->condition.kind != WAITS_FOR_RANGE || is_met(alternative));
}

bool alternative_misses(const struct alternative *alternative)
{
    return alternative->id == ALTERNATIVE_MISS ||
           (alternative->condition.kind > WAITS_FOR_RANGE && !is_met(alternative));
}

/* A library may be loaded elsewhere in another run, but not at another place in its page. */
static uint32_t site_of(struct call call)
{
    enum { PAGE = 4096 };
    const struct script_site *site = script_site_at(call.return_address);
    uint64_t place = site ? script_site_digest(site) : (uintptr_t)call.return_address;
    return (uint32_t)((uintptr_t)call.routine * PAGE + place % PAGE);
}

struct event event_of(const struct actor *actor, const struct alternative *alternative)
{
    struct event event = {
        .step = {actor->name, alternative->id, site_of(actor->call), alternative->footprint},
        .condition = alternative->condition,
        .before = alternative_word(alternative),
        .has_values = alternative->word,
        .is_spinning = actor->is_spinning,
        .tries = actor->tries,
        .may_be_early = alternative->may_be_early,
        .match = NO_EVENT,
        .rival = NO_EVENT};
    if (alternative->condition.kind == WRITES_IN_RANGE)
        event.step.footprint.mode = is_met(alternative) ? WRITES_BYTES : READS_BYTES;
    return event;
}
