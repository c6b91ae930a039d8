/* A strategy makes the scheduler's decisions, and nothing else: the scheduler knows what the
 * standards allow, and the strategy picks among that. schedule/transitions.h lists the options. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Something that may happen next. */
struct transition {
    enum transition_kind {
        TRANSITION_NONE,    /* nothing is enabled */
        TRANSITION_RUN,     /* the PE goes on */
        TRANSITION_ADVANCE, /* a pending operation that the PE issued takes its next step */
        TRANSITION_PAUSE,   /* threads that run freely get time to see what has arrived */
    } kind;
    int pe;
    uint64_t number; /* the operation's, in its PE's order of issue; a pause's nanoseconds */
};

enum occasion {
    AT_CALL,       /* before and after an operation; the caller can go on */
    AT_ISSUE,      /* the same, and `awaited` is the operation that has just become pending */
    AT_COMPLETION, /* the caller cannot go on until `awaited` is empty, though others can */
    AT_DRAIN,      /* the caller needs a step towards `awaited`, and no other PE may run first */
    AT_BLOCK,      /* no PE is running: the last one has blocked or ended, or the job begins */
    AT_TICK,       /* threads run freely, and time has passed; a pause ends it */
};

struct decision {
    enum occasion occasion;
    int pe;                          /* the caller, or -1 */
    bool may_switch;                 /* to another PE; false once threads run freely */
    const struct op_filter *awaited; /* among the caller's pending operations; may be NULL */
    size_t taken;                    /* how many transitions this occasion has had so far */
};

/* What a call leaves open besides the order of events. */
enum choice_topic {
    CHOICE_OF_CALL, /* which message a wildcard takes, which request an "any" routine returns */
    CHOICE_OF_END,  /* of a put, to arrive first: 0 for the back and 1 for the front */
    CHOICE_OF_CUT,  /* between those two ends */
};

/* Calls never overlap. */
struct strategy {
    void (*open)(void);
    /* Returns an enabled transition, or TRANSITION_NONE if there is none. */
    struct transition (*next)(const struct decision *decision);
    /* Returns a number below count. */
    size_t (*choose)(enum choice_topic topic, size_t count);
    void (*close)(void);
};
