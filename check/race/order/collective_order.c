#include "check/race/order/collective_order.h"

#include "core/collectives/group.h"
#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

/* What some members knew when they arrived: any of them, and all of them. */
struct knowledge {
    struct clock any, all;
};

/* One collective, from its first arrival until its last member has left. */
struct instance {
    struct series *series;
    int size, boundary, root, left;
    enum flow flow;
    struct senders {
        struct knowledge knowledge; /* unless it is a scan */
        struct snapshot *outcome;   /* of what any of them knew, once one has left */
    } sides[2];
    int summed; /* a scan's members that hold what those below them knew too */
    struct instance *prev, *next;
    struct member {
        bool has_arrived;
        struct knowledge knowledge; /* in a scan */
    } members[];
};

/* A group's instances, for as long as it has any. */
struct series {
    uint64_t group;
    struct instance *instances; /* oldest first */
    UT_hash_handle hh;
    struct instance *awaiting[]; /* by rank: the oldest that it has not arrived at, or NULL */
};

static struct series *series_by_group;

struct carried_participant {
    struct passenger passenger;
    struct participant participant;
};

static void release_passenger(struct passenger *passenger)
{
    free(CONTAINER_OF(passenger, struct carried_participant, passenger));
}

struct passenger *participant_as_passenger(struct participant participant)
{
    struct carried_participant *carried = allocate(1, sizeof *carried);
    *carried = (struct carried_participant){{release_passenger}, participant};
    return &carried->passenger;
}

struct participant participant_in(struct passenger *passenger)
{
    return CONTAINER_OF(passenger, struct carried_participant, passenger)->participant;
}

static void pool(struct knowledge *knowledge, const struct clock *any, const struct clock *all)
{
    if (knowledge->any.size)
        clock_meet(&knowledge->all, all);
    else
        clock_join(&knowledge->all, all);
    clock_join(&knowledge->any, any);
}

static void forget(struct knowledge *knowledge)
{
    clock_clear(&knowledge->any);
    clock_clear(&knowledge->all);
}

static struct series *series_of(const struct group *group)
{
    struct series *series;
    HASH_FIND(hh, series_by_group, &group->id, sizeof group->id, series);
    if (!series) {
        series = allocate(1, sizeof *series + (size_t)group->size * sizeof *series->awaiting);
        series->group = group->id;
        HASH_ADD(hh, series_by_group, group, sizeof series->group, series);
    }
    return series;
}

static void begin_instance(struct series *series, const struct op *op)
{
    int size = op->collective.group->size;
    struct instance *instance =
        allocate(1, sizeof *instance + (size_t)size * sizeof *instance->members);
    instance->series = series;
    instance->size = size;
    instance->boundary = op->collective.group->boundary;
    DL_APPEND(series->instances, instance);
    for (int rank = 0; rank < size; rank++)
        if (!series->awaiting[rank])
            series->awaiting[rank] = instance;
}

static struct instance *next_instance_for(const struct op *op)
{
    struct series *series = series_of(op->collective.group);
    struct instance **awaiting = &series->awaiting[op->collective.rank];
    if (!*awaiting)
        begin_instance(series, op);
    struct instance *instance = *awaiting;
    *awaiting = instance->next;
    return instance;
}

static struct senders *senders_to(struct participant participant)
{
    struct instance *instance = participant.instance;
    return &instance->sides[instance->boundary && participant.rank >= instance->boundary];
}

struct participant collective_order_arrive(struct agent *agent, const struct op *op)
{
    struct instance *instance = next_instance_for(op);
    int rank = op->collective.rank;
    instance->members[rank].has_arrived = true;
    if (instance->flow == FLOW_NONE) {
        instance->flow = op->collective.flow;
        instance->root = op->collective.root;
    }
    struct senders *own_side = &instance->sides[rank < instance->boundary];
    snapshot_release(own_side->outcome);
    own_side->outcome = NULL;
    if (instance->flow == FLOW_LOWER_TO_HIGHER)
        pool(&instance->members[rank].knowledge, &agent->clock, &agent->clock);
    else if (instance->flow != FLOW_NONE &&
             (instance->flow != FLOW_ROOT_TO_ALL || rank == instance->root))
        pool(&own_side->knowledge, &agent->clock, &agent->clock);
    agent_tick(agent, op->call);
    return (struct participant){instance, rank};
}

/* Each member is added to the next just once, however many leave above them. */
static const struct knowledge *knowledge_below(struct instance *scan, int rank)
{
    for (; scan->summed < rank && scan->members[scan->summed].has_arrived; scan->summed++) {
        struct member *member = &scan->members[scan->summed];
        if (scan->summed)
            pool(&member->knowledge, &member[-1].knowledge.any, &member[-1].knowledge.all);
    }
    return rank ? &scan->members[rank - 1].knowledge : NULL;
}

/* Of those whose data reaches the participant; NULL if there are none. */
static const struct knowledge *knowledge_for(struct participant participant)
{
    struct instance *instance = participant.instance;
    if (instance->flow == FLOW_ALL_TO_ROOT && participant.rank != instance->root)
        return NULL;
    const struct knowledge *knowledge = instance->flow == FLOW_LOWER_TO_HIGHER
                                            ? knowledge_below(instance, participant.rank)
                                            : &senders_to(participant)->knowledge;
    return knowledge && knowledge->any.size ? knowledge : NULL;
}

void collective_order_common(struct participant participant, struct clock *common)
{
    const struct knowledge *knowledge = knowledge_for(participant);
    if (knowledge)
        clock_meet(common, &knowledge->all);
}

static void end_instance(struct instance *instance)
{
    struct series *series = instance->series;
    DL_DELETE(series->instances, instance);
    if (!series->instances) {
        HASH_DEL(series_by_group, series);
        free(series);
    }
    for (int rank = 0; rank < instance->size; rank++)
        forget(&instance->members[rank].knowledge);
    for (int side = 0; side < 2; side++) {
        forget(&instance->sides[side].knowledge);
        snapshot_release(instance->sides[side].outcome);
    }
    free(instance);
}

void collective_order_leave(struct participant participant, struct agent *agent)
{
    const struct knowledge *knowledge = knowledge_for(participant);
    struct instance *instance = participant.instance;
    if (knowledge && instance->flow == FLOW_ALL_TO_ALL) {
        struct senders *senders = senders_to(participant);
        if (!senders->outcome)
            senders->outcome = snapshot_of(&knowledge->any);
        if (journal_adopt(&agent->journal, senders->outcome))
            agent_renew(agent);
    } else if (knowledge) {
        agent_learn(agent, &knowledge->any);
    }
    if (++instance->left == instance->size)
        end_instance(instance);
}

void collective_order_close(void)
{
    while (series_by_group)
        end_instance(series_by_group->instances);
}
