/* Applies the user's suppressions (core/options/suppressions.h), and remembers which had an effect.
 */
#pragma once

#include "core/findings/finding_record.h"

#include <stdbool.h>

/* Having said why, returns false if an entry names a kind that does not exist. */
bool suppressions_name_known_kinds(void);

/* Ask about every site of a finding, so that each entry that names one counts as used. For a
 * finding with no site, the address is NULL. */
bool site_is_suppressed(enum finding_kind kind, const void *return_address);

/* At the job's end: names the entries that matched nothing, and forgets the rest. */
void suppressions_name_unused(void);
