/* What a message costs on the job's machine, and the ports at which messages queue.
 *
 * A message occupies its sender's port, travels, and occupies its receiver's port; the two spans
 * overlap as in cut-through routing. Between nodes the port is the node's, and within one each PE
 * has its own. Every stage is first come, first served, so messages from one PE to another keep
 * their order. That is all that a fence or MPI's matching needs. Only answers, which carry fetched
 * data, are in no order: a message of one packet slips in between their packets. */
#pragma once

#include "core/job/job.h"
#include "core/job/model.h"
#include "predict/machine.h"

/* Set before links_open. */
extern INTERNAL struct machine job_machine;

void links_open(void);
void links_close(void);

static inline enum distance distance_between(int from, int to)
{
    return job_node_of(from) == job_node_of(to) ? WITHIN_NODE : BETWEEN_NODES;
}

static inline const struct link *link_between(int from, int to)
{
    return &job_machine.links[distance_between(from, to)];
}

/* The number of the PE's port for that distance, which is below twice the number of PEs. */
static inline int port_of(int pe, enum distance distance)
{
    return distance == WITHIN_NODE ? pe : job.npes + job_node_of(pe);
}

/* How long so many bytes occupy it. */
double link_occupancy(const struct link *link, size_t bytes);

/* From 0 to 1: how much of the way in a message on its way out takes up. */
static inline double link_interference(const struct link *link)
{
    return 2 * link->bandwidth / link->two_way_bandwidth - 1;
}

static inline double packing_time(size_t blocks)
{
    return blocks > 1 ? (double)(blocks - 1) * job_machine.block_time : 0;
}

struct route {
    int from, to;
    size_t bytes;
    double service; /* how long the receiver is busy with it, one message at a time */
    bool is_answer;
};

/* The message is at its sender's port. Returns when its head is at the receiver's. */
double links_depart(const struct route *route, double time);
/* At that later time. Returns when it takes effect. */
double links_arrive(const struct route *route, double time);

struct transfer_price links_price(int from, int to, size_t bytes, size_t blocks);
