#include "schedule/steer/departures.h"

#include "schedule/steer/recording.h"
#include "schedule/story.h"

#include <stdlib.h>
#include <string.h>

struct followed {
    struct departure departure;
    bool is_released;
    uint64_t step; /* at which it showed */
    struct scene scene;
};

static struct followed *followed; /* in the order of their actors */
static size_t count;

static int by_actor(const void *left, const void *right)
{
    actor_name one = ((const struct followed *)left)->departure.actor;
    actor_name other = ((const struct followed *)right)->departure.actor;
    return (one > other) - (one < other);
}

void departures_open(void)
{
    count = run_plan->departure_count;
    followed = allocate(count + 1, sizeof *followed);
    for (size_t index = 0; index < count; index++)
        followed[index].departure = run_plan->departures[index];
    qsort(followed, count, sizeof *followed, by_actor);
}

static struct deed deed_of(const struct actor *actor)
{
    return (struct deed){pe_of_actor(actor->name), actor->call, actor->tries};
}

void departures_attach(struct actor *actor)
{
    for (size_t index = count; index--;) {
        struct followed *own = &followed[index];
        if (own->departure.actor != actor->name)
            continue;
        actor->first_departure = index;
        actor->departure_count++;
        own->scene.subject = deed_of(actor);
        own->scene.kind = actor->verb == VERB_ARRIVES    ? SCENE_ARRIVES_AFTER
                          : actor->verb == VERB_RECEIVES ? SCENE_MATCHES_AFTER
                                                         : SCENE_COMES_AFTER;
    }
}

bool departures_hold_back(const struct actor *actor)
{
    const struct followed *own = followed + actor->first_departure;
    for (size_t index = 0; index < actor->departure_count; index++)
        if (!own[index].departure.is_pick && !own[index].is_released)
            return true;
    return false;
}

const struct departure *departures_pick_for(const struct actor *actor)
{
    const struct followed *own = followed + actor->first_departure;
    for (size_t index = 0; index < actor->departure_count; index++)
        if (own[index].departure.is_pick)
            return &own[index].departure;
    return NULL;
}

static enum scene_kind scene_of_pick(const struct actor *actor, const struct alternative *taken)
{
    if (taken->id < 0)
        return taken->id == ALTERNATIVE_MISS ? SCENE_MISSES : SCENE_IS_CANCELLED;
    if (!milestone_is_reached(taken->match))
        return SCENE_BUFFERS;
    return actor->verb == VERB_RECEIVES ? SCENE_TAKES_FROM
           : actor->verb == VERB_PROBES ? SCENE_FINDS_FROM
                                        : SCENE_GIVES_INDEX;
}

void departures_note_step(const struct actor *actor, const struct alternative *taken)
{
    for (struct followed *each = followed; each < followed + count; each++) {
        if (each->departure.is_pick && each->departure.actor == actor->name) {
            each->scene.kind = scene_of_pick(actor, taken);
            each->scene.number = taken->id;
            each->step = steps_taken;
        } else if (!each->departure.is_pick && each->departure.until == actor->name) {
            each->is_released = true;
            each->scene.other = deed_of(actor);
        } else if (each->departure.actor == actor->name) {
            each->step = steps_taken;
        }
    }
}

static size_t note(struct departure departure)
{
    if (run_record->departure_count == MOST_DEPARTURES)
        return 0;
    run_record->departures[run_record->departure_count] = departure;
    return ++run_record->departure_count;
}

void departures_note_passing(struct actor *passed, const struct actor *by)
{
    if (passed->noted)
        run_record->departures[passed->noted - 1].until = by->name;
    else
        passed->noted = note((struct departure){passed->name, .until = by->name});
}

void departures_note_pick(const struct actor *actor, const struct alternative *taken)
{
    note((struct departure){actor->name, .alternative = taken->id, .is_pick = true});
}

/* One that never went comes last. */
static int by_step(const void *left, const void *right)
{
    uint64_t one = ((const struct followed *)left)->step - 1;
    uint64_t other = ((const struct followed *)right)->step - 1;
    return one != other ? (one > other) - (one < other) : by_actor(left, right);
}

void departures_tell(void)
{
    struct followed *sorted = allocate(count + 1, sizeof *sorted);
    struct scene *scenes = allocate(count + 1, sizeof *scenes);
    qsort(memcpy(sorted, followed, count * sizeof *sorted), count, sizeof *sorted, by_step);
    size_t shown = 0;
    for (size_t index = 0; index < count; index++) {
        const struct followed *each = &sorted[index];
        if (each->scene.subject.call.routine && (each->step || !each->departure.is_pick))
            scenes[shown++] = each->scene;
    }
    FILE *out = fmemopen(run_record->facts.story, STORY_SIZE - 1, "w");
    if (out && !shown)
        fputs("shmemu: this run needs no departure from the plain order\n", out);
    if (out && shown)
        story_print(out,
                    shown == 1 ? "this run departs from the plain order in one step"
                               : "this run departs from the plain order in these steps",
                    scenes, shown);
    if (out)
        fclose(out);
    free(sorted);
    free(scenes);
}
