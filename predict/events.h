/* The future, as a priority queue. Events at the same time come in the order of their posting. */
#pragma once

#include <stdbool.h>

/* Embed it in a record of what happens. */
struct event {
    void (*happen)(struct event *event, double time);
    struct event *next; /* for whoever keeps it back before it is posted */
};

void events_post(struct event *event, double time);

/* Whether one is due at that time or before. */
bool events_are_due(double time);

/* The earliest, and its time. NULL if there is none. */
struct event *events_take(double *time);

void events_clear(void);
