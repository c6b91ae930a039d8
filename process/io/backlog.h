/* The output that --ordered-output holds for one outlet until each PE's turn. Past a little memory
 * it goes to a temporary file. The caller is inside that outlet. */
#pragma once

#include "process/io/outlet.h"

struct backlog *backlog_new(void);

/* Keeps the bytes in any case. */
void backlog_add(struct backlog *backlog, int pe, const char *bytes, size_t size);

bool backlog_holds(const struct backlog *backlog, int pe);
/* Puts what the PE has there into the outlet. */
void backlog_put(struct backlog *backlog, int pe, struct outlet *outlet);

/* Outside the outlet: ends the job if the backlog can take no more. */
void backlog_refuse_if_full(const struct backlog *backlog);
