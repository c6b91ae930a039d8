/* A Python that the launcher could not tell from a wrapper's helper, or from a wrapper. As a PE it
 * stays a rank, so that the programs which all ranks start make up a job of their own. */
#pragma once

#include "process/join/join.h"

/* join_arrive on the terms that the launcher has set, if any. One that is to go on alone becomes an
 * ordinary process, and does not return. */
enum join_result tentative_arrive(char **argv);

/* Whether it has asked for neither MPI nor OpenSHMEM. */
bool pe_has_no_interface(int pe);

/* Whether the PE is a Python behind a wrapper, and has no interface yet; or has one by now. */
bool pe_is_tentative(int pe);
bool pe_was_tentative(int pe);
bool job_is_tentative(void);
