/* The one loop in which the ranks' parent waits, and its clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The first member of whatever waits on the descriptor. */
struct watch {
    int descriptor;
    void (*handle)(struct watch *watch);
    bool is_on;
};

void events_open(void);
/* For EPOLLIN or EPOLLOUT. Each does nothing the second time. */
void watch_start(struct watch *watch, uint32_t events);
void watch_stop(struct watch *watch);
void watch_close(struct watch *watch);

/* Handles one event, or none if a time that was asked about comes first. */
void events_wait(void);

/* Seconds since events_open, less the time for which the process was stopped. */
double events_now(void);
/* Whether that clock stands still, as it does while the ranks are stopped. */
void events_pause(bool is_paused);
/* If not, the next wait ends by then. */
bool events_time_has_come(double time);
