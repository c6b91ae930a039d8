/* A cluster, as the model sees it. Times are in nanoseconds, and rates in bytes a nanosecond. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_MEASURED_SIZES = 64, LONGEST_MACHINE_NAME = 80 };

/* The parameters of LogGP, and a few more. */
struct link {
    double latency; /* of a small message, from call to call, and so with both overheads */
    double send_overhead, receive_overhead;
    double bandwidth, two_way_bandwidth;
    double gap; /* the least time that a message takes on the link */
    double atomic_time;
    size_t eager_limit;
    bool overlaps; /* a large message moves while its receiver computes */
    /* Optional, in ascending order: how long a message of that size occupies the link. */
    struct measured_size {
        size_t bytes;
        double time;
    } sizes[MOST_MEASURED_SIZES];
    size_t size_count;
};

enum distance { WITHIN_NODE, BETWEEN_NODES, DISTANCES };

struct machine {
    char name[LONGEST_MACHINE_NAME + 1];
    int cores_per_node;
    double cpu_speed;
    double test_time;      /* of a call that only looks */
    double block_time;     /* to pack or unpack each further block of a strided transfer */
    double reduction_rate; /* at which a PE combines operands */
    struct link links[DISTANCES];
};
