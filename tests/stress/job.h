/* One stress job. Each of its phases runs while a message and a collective are pending, and in a
 * job with threads, often beside an MPI phase on a second thread. */
#pragma once

#include "tests/stress/phases.h"

struct plan {
    int npes, pes_per_node;
    enum order_mode { FREE, CHAOTIC, MODELLED, EXPLORED } order;
    bool is_launched; /* by oshrun, and not inside the test */
    bool is_pinned, is_checked, may_start_threads;
    uint64_t seed;
    void (*process_phase)(struct stage *stage);
};

struct plan plan_for(uint64_t number);

/* The body of each PE. It is given the plan. */
int run_phases(void *argument);
