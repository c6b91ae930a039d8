#include "predict/stages.h"

#include "core/memory.h"
#include "predict/links.h"

#include <stdlib.h>
#include <sys/param.h>

/* By port: the messages of the present stage. */
static struct port_load {
    int out, in;
} * loads;

/* By PE. A collective may end for a member, or be nonblocking, before its messages have left. Its
 * link is then busy at least until it has carried them, counting from when the member began. */
static struct backlog {
    double since, until;
} * backlogs;

void stages_open(void)
{
    backlogs = allocate((size_t)job.npes, sizeof *backlogs);
    loads = allocate(2 * (size_t)job.npes, sizeof *loads);
}

void stages_close(void)
{
    free(loads);
    free(backlogs);
}

static int rank_of(const struct stages *stages, int member)
{
    int rank = member + stages->root;
    return rank < stages->size ? rank : rank - stages->size;
}

struct stages stages_begin(const struct group *group, int root, const double *times)
{
    struct stages stages = {.size = group->size, .root = root, .pes = group->pes};
    stages.members = reallocate(NULL, (size_t)stages.size, sizeof *stages.members);
    stages.messages = reallocate(NULL, (size_t)stages.size, sizeof *stages.messages);
    for (int member = 0; member < stages.size; member++) {
        double time = times[rank_of(&stages, member)];
        struct backlog *backlog = &backlogs[stages.pes[rank_of(&stages, member)]];
        /* Collectives on different groups may be priced in another order than they began in. */
        double free_at = time < backlog->since ? time : MAX(time, backlog->until);
        *backlog = (struct backlog){time, free_at};
        stages.members[member] = (struct member_clock){time, time, time, free_at};
    }
    return stages;
}

void stages_end(struct stages *stages, double *times)
{
    stages_wait(stages);
    for (int member = 0; member < stages->size; member++)
        times[rank_of(stages, member)] = stages->members[member].time;
    free(stages->members);
    free(stages->messages);
}

void stages_send(struct stages *stages, int from, int to, size_t bytes)
{
    stages->messages[stages->message_count++] = (struct stage_message){from, to, bytes, false};
}

void stages_send_operand(struct stages *stages, int from, int to, size_t bytes)
{
    stages->messages[stages->message_count++] = (struct stage_message){from, to, bytes, true};
}

struct path {
    const struct link *link;
    struct port_load *source, *destination;
};

static struct path path_of(const struct stages *stages, const struct stage_message *message)
{
    int from = stages->pes[rank_of(stages, message->from)];
    int to = stages->pes[rank_of(stages, message->to)];
    enum distance distance = distance_between(from, to);
    return (struct path){&job_machine.links[distance], &loads[port_of(from, distance)],
                         &loads[port_of(to, distance)]};
}

static void transmit(struct stages *stages, const struct stage_message *message)
{
    struct path path = path_of(stages, message);
    const struct link *link = path.link;
    struct member_clock *sender = &stages->members[message->from];
    struct member_clock *receiver = &stages->members[message->to];
    double sharers = path.destination->in + link_interference(link) * path.destination->out;
    double alone = link_occupancy(link, message->bytes);
    double occupancy = alone + (MAX(sharers, path.source->out) - 1) * MAX(alone, link->gap);

    bool is_eager = message->bytes <= link->eager_limit;
    double ready =
        is_eager ? sender->time : MAX(sender->time + link->latency, receiver->time) + link->latency;
    sender->out_free = MAX(ready, sender->out_free) + occupancy;
    backlogs[stages->pes[rank_of(stages, message->from)]].until += occupancy;
    double arrival = sender->out_free + link->latency;
    if (!is_eager)
        sender->done = MAX(sender->done, arrival);
    receiver->served = MAX(receiver->served + link->receive_overhead, arrival);
    if (message->is_combined)
        receiver->served += (double)message->bytes / job_machine.reduction_rate;
    receiver->done = MAX(receiver->done, receiver->served);
}

void stages_post(struct stages *stages)
{
    const struct stage_message *first = stages->messages, *end = first + stages->message_count;
    for (const struct stage_message *message = first; message < end; message++) {
        struct path path = path_of(stages, message);
        struct member_clock *sender = &stages->members[message->from];
        path.source->out++;
        path.destination->in++;
        sender->done = MAX(sender->done, sender->time + path.link->send_overhead);
    }
    for (const struct stage_message *message = first; message < end; message++)
        transmit(stages, message);
    for (const struct stage_message *message = first; message < end; message++) {
        struct path path = path_of(stages, message);
        path.source->out = path.destination->in = 0;
        stages->members[message->from].time += path.link->send_overhead;
    }
    stages->message_count = 0;
}

void stages_wait(struct stages *stages)
{
    stages_post(stages);
    for (struct member_clock *clock = stages->members; clock < stages->members + stages->size;
         clock++)
        clock->time = clock->done = clock->served = MAX(clock->time, clock->done);
}
