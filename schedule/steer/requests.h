/* What completes each of the calling PE's requests. */
#pragma once

#include "schedule/steer/milestones.h"

struct request_state {
    milestone done, early; /* see struct event */
    bool may_be_early;
    bool may_be_buffered; /* then it is also complete whenever its PE says so */
    bool is_certain;      /* the program knows that it is complete, so no test may say otherwise */
    struct transfer *transfer; /* that reads its source, until it has arrived */
    struct receive *receive;
    struct message *message;
};

/* Good until the PE's next call of this. NULL for 0. */
struct request_state *request_state(int pe, uint64_t request);

void requests_open(void);
