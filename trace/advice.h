/* Plain advice for a source line, only where the pattern is clear: wrong advice is worse than
 * none. */
#pragma once

#include "trace/profile.h"

/* Whole sentences, or NULL. Free it. */
char *advice_for(const struct profile *profile, const struct site *site);
