#include "predict/links.h"

#include "core/memory.h"

#include <stdlib.h>
#include <sys/param.h>

struct machine job_machine;

/* When each way is free again. */
static struct port {
    double out, in;
} * ports;

/* By PE: when the last message took effect. */
static double (*last_served)[DISTANCES];

void links_open(void)
{
    ports = allocate(2 * (size_t)job.npes, sizeof *ports);
    last_served = allocate((size_t)job.npes, sizeof *last_served);
}

void links_close(void)
{
    free(ports);
    free(last_served);
}

double link_occupancy(const struct link *link, size_t bytes)
{
    struct measured_size below = {0, 0};
    for (const struct measured_size *above = link->sizes; above < link->sizes + link->size_count;
         below = *above++)
        if (bytes <= above->bytes)
            return below.time + (above->time - below.time) * (double)(bytes - below.bytes) /
                                    (double)(above->bytes - below.bytes);
    return below.time + (double)(bytes - below.bytes) / link->bandwidth;
}

double links_depart(const struct route *route, double time)
{
    enum distance distance = distance_between(route->from, route->to);
    const struct link *link = &job_machine.links[distance];
    struct port *port = &ports[port_of(route->from, distance)];
    double start = MAX(time, port->out), occupancy = link_occupancy(link, route->bytes);
    port->out = start + MAX(occupancy, link->gap);
    if (link_interference(link) > 0)
        port->in = MAX(port->in, time) + link_interference(link) * occupancy;
    return start + (link->latency - link->send_overhead - link->receive_overhead);
}

double links_arrive(const struct route *route, double time)
{
    enum distance distance = distance_between(route->from, route->to);
    const struct link *link = &job_machine.links[distance];
    struct port *port = &ports[port_of(route->to, distance)];
    double start = MAX(time, port->in), occupancy = link_occupancy(link, route->bytes);
    port->in = start + MAX(occupancy, link->gap);
    double *served = &last_served[route->to][distance];
    *served = MAX(start + occupancy + link->receive_overhead, *served + route->service);
    return *served;
}

struct transfer_price links_price(int from, int to, size_t bytes, size_t blocks)
{
    const struct link *link = link_between(from, to);
    double overhead = link->send_overhead + packing_time(blocks);
    double latency = from == to ? link->send_overhead : link->latency;
    double one_way = latency + packing_time(blocks) + link_occupancy(link, bytes);
    return (struct transfer_price){(uint64_t)(from == to ? one_way : overhead), (uint64_t)one_way,
                                   (uint64_t)(from == to ? one_way : one_way + latency)};
}
