/* Works out which step a race lacks. */
#pragma once

#include "check/race/access.h"
#include "check/race/polls.h"
#include "core/findings/finding.h"

struct side {
    struct access_kind kind;
    int pe;
    bool is_one_call; /* so its stack is surely its own */
    uint64_t bookmark;
};

/* A copy of what was known when it was found. Earlier and later are in real time. */
struct race {
    struct side earlier, later;
    const char *address;
    const struct return_slot *returned; /* the frame of the earlier's buffer, if that is gone */
    int owner;                          /* of the address, if it is not symmetric */
    int poller;                         /* see window_order_poller */
    struct window_place {
        struct call made_by; /* zeroed if the address is in no window */
        size_t byte;
        bool is_shared;
    } window;
    bool is_unready; /* see race_note */
    bool is_one_agent;
    bool is_issue_known;    /* the later is ordered after the earlier's call, though not its end */
    bool is_fenced;         /* the earlier */
    struct release release; /* through which that order left its agent; may be zeroed */
    bool is_poll;
    struct sent_flag unseen_flag; /* see polls_unseen_flag */
    struct race *next;
};

void advise(struct finding *finding, const struct race *race);
