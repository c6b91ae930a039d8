/* Applies the user's suppressions (core/options/suppressions.h), and remembers which had an effect.
 */
#pragma once

#include <stdbool.h>

/* Ask about every site of a finding, so that each entry that names one counts as used. */
bool site_is_suppressed(const void *return_address);

/* At the job's end: names the entries that matched nothing, and forgets the rest. */
void suppressions_name_unused(void);
