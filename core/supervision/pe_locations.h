/* Where every PE is, for a job that will not end by itself. */
#pragma once

#include "core/findings/finding.h"

#include <stdbool.h>

/* Adds a site for each thread that is in the user's code or in a call from it, and names the PEs
 * that have exited. Returns whether any has. For the supervisor, when the job is about to end. */
bool finding_pe_locations(struct finding *finding);
