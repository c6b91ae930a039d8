#include "schedule/steer/milestones.h"

#include "schedule/steer/recording.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct join {
    size_t count, reached;
    bool is_barrier, may_be_early;
    milestone inputs[];
};

struct state {
    int32_t event;
    uint64_t time;
    struct join *join; /* until it is reached */
};

static ARRAY_OF(struct state) states;

static struct state *state_of(milestone wanted)
{
    return &states.items[wanted - 1];
}

milestone milestone_reached_by(int32_t event, uint64_t time)
{
    if (event == NO_EVENT && !time)
        return REACHED_FROM_THE_START;
    APPEND(states, (struct state){event, time, NULL});
    return (milestone)states.count;
}

milestone milestone_new(void)
{
    return milestone_reached_by(NEVER, 0);
}

void milestone_reach(milestone reached, int32_t event, uint64_t time)
{
    *state_of(reached) = (struct state){event, time, NULL};
}

milestone milestone_of_all(milestone_list *list)
{
    size_t count = list->count;
    list->count = 0;
    if (count <= 1)
        return count ? list->items[0] : REACHED_FROM_THE_START;
    struct join *join = allocate(1, sizeof *join + count * sizeof *join->inputs);
    join->count = count;
    memcpy(join->inputs, list->items, count * sizeof *join->inputs);
    milestone all = milestone_new();
    state_of(all)->join = join;
    return all;
}

milestone milestone_of_both(milestone one, milestone other)
{
    if (!one || !other)
        return one | other;
    return milestone_of_all(&(milestone_list){(milestone[]){one, other}, 2, 2});
}

void milestone_mark_barrier(milestone all, bool may_be_early)
{
    if (all && state_of(all)->join) {
        state_of(all)->join->is_barrier = true;
        state_of(all)->join->may_be_early |= may_be_early;
    }
}

static void follow_inputs(struct state *state)
{
    struct join *join = state->join;
    while (join->reached < join->count && milestone_is_reached(join->inputs[join->reached]))
        join->reached++;
    if (join->reached < join->count)
        return;
    int32_t *causes = allocate(join->count, sizeof *causes);
    uint64_t time = 0;
    for (size_t index = 0; index < join->count; index++) {
        causes[index] = milestone_event(join->inputs[index]);
        time = MAX(time, milestone_time(join->inputs[index]));
    }
    struct event event = {.is_join = true,
                          .is_barrier = join->is_barrier,
                          .may_be_early = join->may_be_early,
                          .match = NO_EVENT};
    *state = (struct state){record_event(event, causes, join->count), time, NULL};
    free(causes);
    free(join);
}

int32_t milestone_event(milestone awaited)
{
    if (!awaited)
        return NO_EVENT;
    if (state_of(awaited)->join)
        follow_inputs(state_of(awaited));
    return state_of(awaited)->event;
}

uint64_t milestone_time(milestone awaited)
{
    return awaited && milestone_is_reached(awaited) ? state_of(awaited)->time : 0;
}

bool milestone_is_reached(milestone awaited)
{
    return milestone_event(awaited) != NEVER;
}
