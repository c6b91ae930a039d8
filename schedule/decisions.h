/* Asks the strategy, and logs its answers. While one PE runs at a time, the log is the schedule:
 * the same answers give the same run. */
#pragma once

#include "schedule/strategy.h"

/* An answer, and how many times in a row it was given. */
struct logged_decision {
    struct transition transition; /* of a choice, only the number counts */
    bool is_choice;
    uint32_t repeats;
};

enum { MOST_LOGGED_DECISIONS = 1 << 18 };

struct decision_log {
    struct logged_decision *entries;
    size_t count;
    bool is_cut_short; /* it holds only the first MOST_LOGGED_DECISIONS */
};

void decisions_open(const struct strategy *chosen);
void decisions_close(void);

/* The first needs the scheduler's lock. The second works under any lock, or none. */
struct transition decide(const struct decision *decision);
size_t decide_among(enum choice_topic topic, size_t count);

/* Of the latest job, until the next begins. */
struct decision_log decisions_logged(void);
