/* The table that `oshrun --machine NAME -np 1,4,16` prints: a row for each job. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct scaling_row {
    int npes, nodes;
    double seconds; /* modelled, until the last PE ends */
    /* Shares of all PEs' time, which add up to 1. */
    double computing, communicating, waiting;
    /* Against the table's first row, whose speedup is its number of PEs. So the ideal speedup is
     * npes and the ideal efficiency 1, in weak scaling too. */
    double speedup, efficiency;
};

struct scaling_table {
    const char *machine;
    bool is_weak; /* the work grows with the PEs, so the ideal time is constant */
    const struct scaling_row *rows;
    size_t count;
};
