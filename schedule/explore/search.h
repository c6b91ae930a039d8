/* Decides which runs to make, and what their results mean. Results are taken in the order in which
 * the runs were planned, so the number of cores changes nothing but the speed. */
#pragma once

#include "schedule/explore/workers.h"

struct search_result {
    uint64_t schedules;
    char doubt[DOUBT_SIZE]; /* empty if they are all */
    struct run_facts first; /* of the first run */
    struct slot *failed;    /* or NULL; it then has the plan to replay */
    struct outcome outcome;
    bool was_shown;   /* the user has seen the failure */
    bool is_reliable; /* it failed again when it was repeated */
};

struct search_hooks {
    /* After each run that passes, which then has the plan to replay. */
    void (*note_pass)(const struct slot *slot);
};

struct search_result search_schedules(uint64_t budget, double timeout_seconds,
                                      struct search_hooks hooks);
