/* Collectives. Members take part in the real one at once, each at its own modelled time. The last
 * to come prices it for all (algorithms.h), and each then goes on from its own end. */
#pragma once

#include "core/job/op.h"

void meetings_open(void);
void meetings_close(void);

/* Around this_player's part in a collective. The first returns NULL for a nonblocking one, which is
 * held until its end, and needs no more. */
struct meeting *meeting_arrive(const struct op *op);
void meeting_leave(struct meeting *meeting, const struct op *op);

/* Moves the player's clock to its end, if all have come. */
void meeting_catch_up(const struct meeting *meeting, int rank);
