/* A Python that the launcher could not tell from a wrapper's helper, or from a wrapper. As a PE it
 * stays a rank, so that the programs which all ranks start make up a job of their own. */
#pragma once

#include "process/join/join.h"

/* join_arrive on the terms that the launcher has set, if any. One that is to go on alone becomes an
 * ordinary process, and does not return. */
enum join_result tentative_arrive(char **argv);

/* Whether the PE arrived so, and has asked for neither MPI nor OpenSHMEM; or has by now. */
bool pe_is_tentative(int pe);
bool pe_was_tentative(int pe);
bool job_is_tentative(void);
