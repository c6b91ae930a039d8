/* Polls: loads that race with the write of a flag. The standards do not let a program wait like
 * that, but real ones do. So a poll is reported, and then counts as the wait that it was meant to
 * be (order/poll_order.h). MPI's flags have rules of their own (order/window_order.h).
 *
 * Without the rebuild no poll is seen, so the last flag that each PE was sent is kept as a hint.
 * All functions need the detector's lock. */
#pragma once

#include "check/race/access.h"

#define VOLATILE_LOAD "a volatile load"

void polls_open(void);
void polls_close(void);

/* The load that returns to this address is volatile. */
void polls_enroll(const void *return_address);

struct met_poll {
    struct agent *poller;
    const char *address;
    struct agent *storer; /* where the flag is a store through a pointer; otherwise NULL */
    struct met_poll *next;
};

/* Of two accesses that race, notes whether one polls for the other. Returns it if it is volatile or
 * atomic, and so surely meant as a poll; otherwise NULL. */
const struct access_record *polls_note_race(const struct access_record *one,
                                            const struct access_record *other, const char *address);

/* The caller frees each. */
struct met_poll *polls_take_met(void);

struct sent_flag {
    struct call call; /* with no routine if there is none */
    int pe;
    size_t slot;
    uint64_t time;
};

/* The access can carry order to one who sees its value. */
void polls_note_flag(const struct access_record *flag);

/* A flag that was sent to the later one's PE, which would have to poll to know of it. */
struct sent_flag polls_unseen_flag(const struct access_record *earlier,
                                   const struct access_record *later, const struct clock *known);
