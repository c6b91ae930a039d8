#include "predict/links.h"

#include "core/memory.h"

#include <stdlib.h>
#include <sys/param.h>

struct machine job_machine;

enum { PACKET_BYTES = 256 };

/* When it is free again, and when it is free of all but long answers. */
struct way {
    double free_at, clear_at;
};

static struct port {
    struct way out, in;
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

/* Returns when the message begins on it. */
static double occupy(struct way *way, const struct route *route, double time, double length)
{
    bool is_packet = route->bytes <= PACKET_BYTES;
    double start = MAX(time, is_packet ? way->clear_at : way->free_at);
    way->free_at = MAX(time, way->free_at) + length;
    if (is_packet || !route->is_answer)
        way->clear_at = start + length;
    return start;
}

double links_depart(const struct route *route, double time)
{
    enum distance distance = distance_between(route->from, route->to);
    const struct link *link = &job_machine.links[distance];
    struct port *port = &ports[port_of(route->from, distance)];
    double occupancy = link_occupancy(link, route->bytes);
    double start = occupy(&port->out, route, time, MAX(occupancy, link->gap));
    if (link_interference(link) > 0)
        occupy(&port->in, route, time, link_interference(link) * occupancy);
    return start + (link->latency - link->send_overhead - link->receive_overhead);
}

double links_arrive(const struct route *route, double time)
{
    enum distance distance = distance_between(route->from, route->to);
    const struct link *link = &job_machine.links[distance];
    struct port *port = &ports[port_of(route->to, distance)];
    double occupancy = link_occupancy(link, route->bytes);
    double start = occupy(&port->in, route, time, MAX(occupancy, link->gap));
    if (route->is_answer)
        return start + occupancy + link->receive_overhead;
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
