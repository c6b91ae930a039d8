#include "schedule/steer/turns.h"

#include "core/findings/finding.h"
#include "core/job/ending.h"
#include "schedule/runners.h"
#include "schedule/steer/choices.h"
#include "schedule/steer/departures.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"
#include "schedule/steer/surroundings.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_PENDING = 32, MOST_MISSES = 1 << 23 };

struct turn {
    struct wait wait;
    const struct wait *described; /* may be NULL */
    struct actor *actor;
    const struct alternative *granted;
};

/* What can be known only at the end of the record. */
struct untaken {
    struct event event;
    int32_t after;
    milestone cause, early_cause, match;
};

struct buffering {
    int32_t event;
    milestone match;
};

static struct turn **turns; /* by PE */
static ARRAY_OF(struct untaken) untaken;
static ARRAY_OF(struct buffering) bufferings;
static struct turn_hooks hooks;
static bool is_flushed;
static int32_t first_unordered; /* the events from here on precede none that goes last */

static void keep_untaken(const struct actor *actor, const struct alternative *taken, int32_t rival)
{
    for (size_t index = 0; !actor->refresh && index < actor->alternative_count; index++) {
        const struct alternative *way = &actor->alternatives[index];
        if (way == taken || !recording_is_on())
            continue;
        struct untaken other = {event_of(actor, way), actor->after, way->cause, way->early_cause,
                                way->match};
        other.event.rival = rival;
        APPEND(untaken, other);
        if (untaken.count > MOST_UNTAKEN)
            record_too_long();
    }
}

static void keep_waiting_actor(const struct actor *actor)
{
    keep_untaken(actor, NULL, NO_EVENT);
    if (actor->is_spinning || actor->refresh || actor->goes_last)
        return;
    for (size_t index = 0; index < actor->alternative_count; index++)
        if (alternative_is_enabled(&actor->alternatives[index]) &&
            milestone_is_reached(actor->alternatives[index].match) &&
            (!actor_is_operation(actor->name) || actor->alternatives[index].footprint.mode))
            record_doubt("PE %d's %s is still under way where the search ends",
                         pe_of_actor(actor->name), actor->call.routine);
}

static void set_early_causes(struct event *event, int32_t after, milestone cause)
{
    int32_t causes[] = {after, milestone_event(cause)};
    event->may_be_early &= causes[1] != NEVER;
    run_record->facts.may_be_early |= event->may_be_early;
    for (size_t each = 0; each < COUNT_OF(causes); each++)
        if (causes[each] != NO_EVENT)
            event->early_causes[event->early_count++] = causes[each];
}

void turns_finish(void)
{
    if (!recording_is_on())
        return;
    run_record->facts.has_diverged |= planned_steps_are_left();
    for (const struct actor *actor = pending_operations; actor; actor = actor->next)
        keep_waiting_actor(actor);
    for (int pe = 0; pe < job.npes; pe++)
        if (actors_of_pe[pe].own)
            keep_waiting_actor(actors_of_pe[pe].own);
    for (size_t index = 0; index < bufferings.count; index++)
        run_record->events[bufferings.items[index].event].match =
            milestone_event(bufferings.items[index].match);
    for (size_t index = 0; index < untaken.count; index++) {
        struct untaken *other = &untaken.items[index];
        int32_t causes[] = {other->after, milestone_event(other->cause)};
        other->event.match = milestone_event(other->match);
        set_early_causes(&other->event, other->after, other->early_cause);
        if (causes[1] != NEVER)
            record_untaken(other->event, causes, COUNT_OF(causes));
    }
    hooks.finish();
    recording_stop();
}

static int32_t all_events_so_far(void)
{
    milestone_list all = {0};
    for (; recording_is_on() && first_unordered < (int32_t)run_record->event_count;
         first_unordered++)
        APPEND(all, milestone_reached_by(first_unordered, 0));
    int32_t event = milestone_event(milestone_of_all(&all));
    free(all.items);
    return event;
}

static int32_t take(struct choice choice)
{
    struct actor *actor = choice.actor;
    const struct alternative *taken = choice.alternative;
    if (actor->is_spinning && run_plan->is_searched && recording_is_on() && !choice.is_planned) {
        /* No run has fewer tries of a loop that only the job's end stops. */
        run_record->facts.is_redundant = !job_end_is_requested();
        turns_finish();
    }
    steps_taken++;
    struct event event = event_of(actor, taken);
    event.had_choice = actor->alternative_count > 1 || actor->refresh;
    event.match = milestone_event(taken->match);
    milestone further = actor->further_cause ? actor->further_cause(actor, taken) : 0;
    int32_t causes[] = {actor->after, milestone_event(taken->cause), milestone_event(further),
                        actor->goes_last ? all_events_so_far() : NO_EVENT};
    set_early_causes(&event, actor->after, taken->early_cause);
    actor->time =
        surroundings_note_step(&event.step, MAX(actor->time, milestone_time(taken->cause)));
    int32_t index = record_event(event, causes, COUNT_OF(causes));
    if (index != NO_EVENT && event.match == NEVER) {
        run_record->facts.has_buffered = true;
        APPEND(bufferings, (struct buffering){index, taken->match});
    }
    keep_untaken(actor, taken, index);
    departures_note_step(actor, taken);
    orders_note_step(actor);
    polling_note_step(actor, taken);
    actor_leave(actor);
    return index;
}

static void take_operation(struct choice choice)
{
    choice.actor->perform(choice.actor, choice.alternative, take(choice));
}

/* When nobody can go, the PEs go to sleep in the ordinary way, where the supervisor can prove the
 * deadlock, and the result is -1. */
static int next_to_run(int last)
{
    for (int step = 1; step <= job.npes; step++)
        if (runner_can_run((last + step) % job.npes))
            return (last + step) % job.npes;
    for (struct choice choice; !job.is_over && (choice = choose_step()).actor;) {
        if (actor_is_operation(choice.actor->name)) {
            take_operation(choice);
            continue;
        }
        int pe = pe_of_actor(choice.actor->name);
        actors_of_pe[pe].latest_event = take(choice);
        turns[pe]->granted = choice.alternative;
        return pe;
    }
    for (int pe = 0; pe < job.npes; pe++) /* an arrival may have ended a wait in the library */
        if (runner_can_run(pe))
            return pe;
    run_record->facts.was_stuck = !job_end_is_requested();
    turns_finish();
    turns_flush();
    runners_set_free();
    return -1;
}

void turns_open(struct turn_hooks given)
{
    hooks = given;
    turns = allocate((size_t)job.npes, sizeof *turns);
    runners_hand_over(0);
}

bool turn_block(const struct wait *wait)
{
    if (!runner_is_running())
        return false;
    runner_set_wait(wait);
    int next = next_to_run(this_pe->number);
    if (next >= 0)
        runners_switch_to(next);
    runner_set_wait(NULL);
    if (!runners_are_serialized())
        turns_flush();
    return runners_are_serialized();
}

static bool is_granted(const struct wait *wait)
{
    return CONTAINER_OF(wait, struct turn, wait)->granted || !runners_are_serialized();
}

static void describe_turn(const struct wait *wait, FILE *out)
{
    const struct wait *described = CONTAINER_OF(wait, struct turn, wait)->described;
    if (described && described->describe && !is_granted(wait) &&
        !CONTAINER_OF(wait, struct turn, wait)->actor->tries)
        described->describe(described, out);
    else
        fputs("for its turn", out);
}

static bool is_never_over(const struct wait *wait)
{
    (void)wait;
    return false;
}

static void describe_spin(const struct wait *wait, FILE *out)
{
    const struct wait *described = CONTAINER_OF(wait, struct turn, wait)->described;
    if (described && described->describe)
        described->describe(described, out);
    else
        fputs("for another answer", out);
    fputs("\nit polls in a loop that changes nothing", out);
}

static _Noreturn void spin_for_ever(struct turn *turn)
{
    turn->wait.is_over = is_never_over;
    turn->wait.describe = describe_spin;
    scheduler_unlock();
    for (;;)
        wait_until_over(&turn->wait);
}

static _Noreturn void give_up_on(const struct actor *poll)
{
    struct finding *finding =
        finding_new(FINDING_TIMEOUT,
                    "a poll has missed %d times, and no PE that could end it goes on", MOST_MISSES);
    finding_site(finding, this_pe->number, poll->call);
    finding_detail(finding, "the loop changes a variable, so it is not proved to be a deadlock");
    finding_help(finding, "find the call that should end the loop");
    job_request_end((struct outcome){.status = STATUS_TIMEOUT});
    scheduler_unlock();
    finding_stop(finding);
}

const struct alternative *turn_await(struct actor *actor, const struct wait *wait)
{
    if (!runner_is_running())
        return NULL;
    struct turn turn = {
        {actor->call, is_granted, describe_turn, &this_pe->bell, RUNG_SURELY}, wait, actor, NULL};
    turns[this_pe->number] = &turn;
    actor_enter(actor, false);
    departures_attach(actor);
    runner_note_step(actor->call);
    turn_block(&turn.wait);
    if (!turn.granted)
        actor_leave(actor);
    if (!turn.granted && run_record->facts.was_stuck &&
        (poll_is_hopeless(actor) || actors_of_pe[this_pe->number].pending))
        spin_for_ever(&turn);
    if (turn.granted && actor->tries > MOST_MISSES && alternative_misses(turn.granted))
        give_up_on(actor);
    return runners_are_serialized() ? turn.granted : NULL;
}

void turn_perform(struct op *op, const struct observer *const *rest)
{
    scheduler_unlock();
    observe_rest(op, rest);
    scheduler_lock();
}

void turn_note_result(const struct alternative *taken)
{
    int32_t event = actors_of_pe[this_pe->number].latest_event;
    if (event != NO_EVENT)
        run_record->events[event].after = alternative_word(taken);
}

bool turn_await_milestone(struct actor actor, milestone cause)
{
    actor.alternatives = &(struct alternative){.cause = cause};
    actor.alternative_count = 1;
    return turn_await(&actor, NULL);
}

void turn_issue(struct actor *operation)
{
    actor_enter(operation, true);
    departures_attach(operation);
    runner_note_step(operation->call);
}

void turn_make_room(void)
{
    for (struct choice choice;
         actors_of_pe[this_pe->number].pending > MOST_PENDING && (choice = choose_arrival()).actor;)
        take_operation(choice);
}

void turn_leave(int pe)
{
    if (!runners_are_serialized())
        return;
    if (!runner_leave(pe)) {
        turns_finish();
        runners_set_free();
        return;
    }
    int next = runners_running().pe == pe ? next_to_run(pe) : -1;
    if (next >= 0)
        runners_hand_over(next);
}

/* A fetch that spins for ever stays pending, so that its PE goes to sleep waiting for it. */
void turns_flush(void)
{
    recording_stop();
    for (struct actor *actor = pending_operations, *next; actor && !job.is_over; actor = next) {
        next = actor->next;
        if (run_record->facts.was_stuck && poll_is_hopeless(actor))
            continue;
        actor_leave(actor);
        actor->perform(actor, NULL, NO_EVENT);
    }
    if (!job.is_over && !is_flushed)
        hooks.flush();
    is_flushed = true;
}
