/* What each kind of op means in modelled time. All are for this_player, which has the turn. */
#pragma once

#include "core/job/observer.h"

/* Performs what it has to on the caller's own thread, where the program's code may run. */
typedef void op_performer(struct op *op, const struct observer *const *rest);

/* Around all the ops of one call of the program's. */
void call_begin(void);
void call_end(const struct op *op);

void call_take(struct op *op, const struct observer *const *rest, op_performer *perform);

/* It looks at what has happened so far, and may be polling. */
void call_inquire(void);
