/* Collectives, as the detector sees them. Each member leaves its clock on arriving, and on leaving
 * learns the clocks of those whose data reached it: no more, however the engine does the work. All
 * functions need the detector's lock. */
#pragma once

#include "check/race/order/agent.h"
#include "core/job/op.h"

/* One member's part. It holds nothing that must be freed. */
struct participant {
    struct instance *instance;
    int rank;
};

/* For a nonblocking collective's piggyback. These two need no lock. */
struct passenger *participant_as_passenger(struct participant participant);
struct participant participant_in(struct passenger *passenger);

struct participant collective_order_arrive(struct agent *agent, const struct op *op);

/* Keeps of `common` only what all whose data reaches this member knew when they arrived. */
void collective_order_common(struct participant participant, struct clock *common);

void collective_order_leave(struct participant participant, struct agent *agent);

void collective_order_close(void);
