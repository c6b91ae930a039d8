/* Plain advice for a source line, only where the pattern is clear: wrong advice is worse than
 * none. */
#pragma once

#include "trace/profile.h"

/* Whole sentences, or NULL. Free it. Also sets the site's promise, if its saving is worth one. */
char *advice_for(const struct profile *profile, struct site *site);
