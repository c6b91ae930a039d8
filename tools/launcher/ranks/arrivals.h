/* Processes that have reached a program and wait for the other ranks, and which of them make a
 * job. */
#pragma once

#include "core/launch/packet.h"
#include "core/launch/rank_record.h"
#include "tools/launcher/ranks/events.h"

/* One connection to the rendezvous. */
struct arrival {
    struct watch watch;
    pid_t process;
    bool has_arrived;
    double time;
    struct packet packet; /* its descriptors: those that its PE will fetch */
    struct rank_record record;
    struct joined_job *job; /* NULL while it waits */
    struct arrival *next, *prev;
};

void arrivals_open(int npes);
void arrivals_add(struct arrival *arrival);
void arrivals_remove(struct arrival *arrival);
/* Closes its connection too. */
void arrival_free(struct arrival *arrival);

/* The first that waits as that rank, or NULL. */
const struct arrival *arrivals_of_rank(int rank);
/* One that needs every rank, or NULL. */
const struct arrival *arrivals_first_firm(void);

/* Tells the tentative ones to go on alone if they are out of patience, or if no job can come. */
void arrivals_dismiss(bool is_hopeless);

/* Fills in one of each rank if they make a job. They still wait. */
bool arrivals_match(struct arrival **members);
