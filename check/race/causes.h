/* One call that is not completed or not ordered races with every line that uses its data. Its cure
 * is the same for all, so only the first is reported. */
#pragma once

#include "check/race/advice.h"

/* Whether no race before it had the same cause. It needs no lock. */
bool cause_is_new(const struct race *race);

void causes_close(void);
