/* Where every PE is, for a job that will not end by itself. */
#pragma once

#include "core/findings/finding.h"

#include <stdbool.h>

/* Adds a site for each thread that is in the user's code or in a call from it, and names the PEs
 * that have exited. Returns whether any has. For the supervisor, when the job is about to end. */
bool finding_pe_locations(struct finding *finding);

/* Moves each site in a library's code, if that call is still under way, to the user's line that has
 * led to it. Also for the supervisor, once the threads have stopped. */
void finding_move_to_users_lines(struct finding *finding);
